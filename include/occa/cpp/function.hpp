// OCCA_FUNCTION: a lambda together with its text, which becomes OKL.
#ifndef OCCA_CPP_FUNCTION_HPP
#define OCCA_CPP_FUNCTION_HPP

#include "scope.hpp"

#include <functional>

// OCCA_FUNCTION(lambda) or OCCA_FUNCTION(scope, lambda). As in OCCA, macros in the text are expanded.
#define OCCA_FUNCTION(...)                                                                                   \
  ::occa::detail::make_function({OCCA_SPELLING(__VA_ARGS__), __FILE__, __builtin_LINE()}, __VA_ARGS__)
#define OCCA_SPELLING(...) #__VA_ARGS__

// In a lambda, OKL("@inner"); stands for that text. On the host it does nothing.
inline void OKL(const char * /* text */) {}

namespace OCCA_NAMESPACE {
namespace detail {

// The arguments of an OCCA_FUNCTION, and where it is.
struct lambda_text {
  const char *text, *file;
  int line;
};

// The first `wanted` from `at` on that is in no brackets; or else the unmatched one that closes, or the end.
inline const char *find_outside_brackets(const char *at, char wanted) {
  for (int depth = 0; *at && (depth || *at != wanted); ++at) {
    if (*at == '(' || *at == '[' || *at == '{') ++depth;
    if ((*at == ')' || *at == ']' || *at == '}') && !depth--) break;
  }
  return at;
}

// How OKL spells T; empty if it has no name for it.
template <class T> std::string type_name() {
  if constexpr (std::is_arithmetic_v<T>) return okl_dtype_name(scalar_of<decltype(plain(T()))>());
  else if constexpr (std::is_pointer_v<T>) return "";
  else return dtype::get<T>() == dtype::none ? "" : dtype::get<T>().name();
}

// So that a lambda may name the host's index types.
inline constexpr char occa_names[] = "namespace occa { using ::int2; using ::int3; }\n";

} // namespace detail

class baseFunction {
public:
  occa::scope scope;

  int argumentCount() const { return arity_; }
  hash_t hash() const { return occa::hash(definition()); }
  // The value of a member of the property `functions`.
  operator json() const { return definition(); }

  // A call of the helper `name` that has been made of it, which takes the scope's variables last.
  std::string buildFunctionCall(const std::string &name, const strVector &arguments) const {
    std::string list;
    for (const std::string &argument : arguments) list += ", " + argument;
    for (const scopeKernelArg &variable : scope.args) list += ", " + variable.name;
    return name + '(' + list.erase(0, 2) + ')';
  }

protected:
  baseFunction(occa::scope variables, detail::lambda_text written, std::string result, int arity)
      : scope(std::move(variables)), file_(written.file), line_(written.line), arity_(arity),
        result_(std::move(result)) {
    const char *at = written.text;
    while (*at && *at != '[') {
      at = detail::find_outside_brackets(at, ',');
      at += std::strspn(at, ", ");
    }
    const char *open = detail::find_outside_brackets(at, '{'), *captures_end = std::strchr(at, ']');
    if (*at != '[' || *open != '{') throw exception("OCCA_FUNCTION needs a lambda that is written in place");
    body_ = open;
    const char *first = std::find(captures_end, open, '(');
    if (first == open) return;
    const char *last = detail::find_outside_brackets(first + 1, ')'), *arrow = std::strstr(last, "->");
    if (arity) parameters_.assign(first + 1, last);
    if (result_.empty() && arrow && arrow < open) result_.assign(arrow + 2, open);
  }

private:
  friend class detail::loop;

  // What follows `auto NAME` in the helper.
  std::string definition() const {
    std::string list = arity_ ? ", " + parameters_ : "";
    for (const okl_occa_variable &variable : scope.variables())
      list.append(variable.is_const ? ", const " : ", ")
          .append(variable.type)
          .append(variable.is_pointer ? " *" : " ")
          .append(variable.name);
    std::string text = "\n#line " + std::to_string(line_) + " \"";
    for (const char *at = file_; *at; ++at) text.append(*at == '"' || *at == '\\' ? 1 : 0, '\\') += *at;
    return text + "\"\n(" + list.erase(0, 2) + (result_.empty() ? ") " : ") -> " + result_ + ' ') + body_ +
           '\n';
  }

  const char *body_ = nullptr, *file_; // Both are literals.
  int line_, arity_;
  std::string parameters_, result_;
};

template <class Signature> class function;

template <class Result, class... Arguments> class function<Result(Arguments...)> : public baseFunction {
public:
  function(const occa::scope &variables, std::function<Result(Arguments...)> lambda,
           detail::lambda_text written)
      : baseFunction(variables, written, detail::type_name<Result>(), sizeof...(Arguments)),
        lambda_(std::move(lambda)) {}

  // Runs the lambda on the host.
  Result operator()(Arguments... arguments) const { return lambda_(arguments...); }

private:
  std::function<Result(Arguments...)> lambda_;
};

namespace detail {

template <class Signature> function<Signature> function_like(const std::function<Signature> &);

template <class Lambda>
auto make_function(lambda_text written, const scope &variables, const Lambda &lambda) {
  return decltype(function_like(std::function(lambda)))(variables, lambda, written);
}
template <class Lambda> auto make_function(lambda_text written, const Lambda &lambda) {
  return make_function(written, scope(), lambda);
}

} // namespace detail
} // namespace OCCA_NAMESPACE

#endif

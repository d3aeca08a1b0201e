// One call of okl_parallel_run, put together from scopes and lambdas.
#ifndef OCCA_CPP_LOOP_HPP
#define OCCA_CPP_LOOP_HPP

#include "../../okl/array.h"
#include "function.hpp"

namespace OCCA_NAMESPACE {
namespace detail {

// It borrows all that it is given.
class loop {
public:
  explicit loop(const device &where) { options_.device = where.okl(); }
  loop(const loop &) = delete;
  loop &operator=(const loop &) = delete;
  ~loop() {
    for (const okl_loop_range &range : options_.ranges)
      okl_array_free(const_cast<okl_array *>(range.indices));
  }

  // Memory that a loop will write in full.
  static memory new_output(const device &owner, const dtype_t &type, udim_t count) {
    if (!count) return {};
    return {make<okl_memory>(okl_occa_new_output, owner.okl(), type.okl(), count), type, owner};
  }

  // ---- Ranges. The last runs fastest. ----

  okl_loop_range &add_range(dim_t start, dim_t stop, dim_t step) {
    static constexpr const char *names[] = {"occa_i", "occa_j", "occa_k", "occa_l", "occa_m", "occa_n"};
    okl_loop_range &range = options_.ranges[rank_];
    return range = {names[rank_++], start, stop, step, nullptr, 0, OKL_LEVEL_TILED};
  }
  okl_loop_range &add_range(const memory &integers) {
    okl_loop_range &range = add_range(0, 0, 1);
    if (!integers.isInitialized()) return range;
    okl_array_format format = {};
    format.dtype = OKL_INT32;
    format.shape = {1, {static_cast<dim_t>(integers.length())}};
    check(okl_array_adapt(integers.okl(), &format, const_cast<okl_array **>(&range.indices)));
    return range;
  }

  // ---- Captures ----

  void capture(std::string_view type, std::string_view name, okl_term term) {
    if (count_ == OKL_MAX_CAPTURES) throw exception("a loop's scope has too many variables");
    names_.append(count_ ? ", OKL_TYPED(" : "OKL_TYPED(").append(type).append(", ").append(name) += ')';
    terms_[count_++] = term;
  }
  template <class T> void capture(const char *name, const T &value) {
    static_assert(dtype::get<T>().bytes(), "OKL has no name for this type");
    if constexpr (std::is_arithmetic_v<T>) capture(type_name<T>(), name, okl_term_of(+plain(value)));
    else capture(type_name<T>(), name, okl_term_bytes(&value, sizeof value));
  }
  void capture(const scope &given) {
    std::vector<okl_occa_variable> variables = given.variables();
    for (size_t i = 0; i < variables.size(); ++i) {
      const okl_occa_variable &variable = variables[i];
      capture(std::string(variable.is_const && variable.is_pointer ? "const " : "") + variable.type,
              variable.name, term_of(given.args[i]));
    }
    properties_ = &given.props;
  }

  // ---- Lambdas ----

  void name_type(const char *name, const std::string &type) {
    preamble_ += "typedef " + type + ' ' + name + ';';
  }

  // Makes a helper of `lambda`, and returns its call with as many of `arguments` as it takes.
  std::string call(const baseFunction &lambda, strVector arguments) {
    if (lambda.arity_ > static_cast<int>(arguments.size()))
      throw exception("this lambda may take at most " + std::to_string(arguments.size()) + " arguments");
    arguments.resize(static_cast<size_t>(lambda.arity_));
    capture(lambda.scope);
    adopt(lambda);
    preamble_ += "auto occa_function" + lambda.definition();
    return lambda.buildFunctionCall("occa_function", arguments);
  }

  // Runs the lambda's own statements, which may hold @inner loops. Its first parameter has the indices of the
  // first `outer` ranges, and its second the rest.
  void run_in_place(const baseFunction &lambda, int outer) {
    adopt(lambda);
    preamble_ += occa_names;
    size_t comma = std::min(lambda.parameters_.find(','), lambda.parameters_.size());
    std::string declarations = declare(lambda.parameters_.substr(0, comma), 0, outer);
    if (outer < rank_) declarations += declare(lambda.parameters_.substr(comma + 1), outer, rank_);
    run(declarations + lambda.body_);
  }

  // ---- Running ----

  void run(const std::string &body, const char *reductions = nullptr) {
    owned<okl_json> own = kernel_properties(options_.device, properties_ ? *properties_ : json());
    owned<char> printed = own ? make<char>(okl_json_print, own.get(), 0) : nullptr;
    options_.properties = printed.get();
    options_.preamble = preamble_.c_str();
    check(okl_parallel_run(&options_, {body.c_str(), reductions, file_, line_},
                           {names_.c_str(), count_, terms_}));
  }

  // The body updates occa_total. `how` is the name of a reduction.
  template <class T> T reduce(const char *how, const std::string &body) {
    static_assert(std::is_arithmetic_v<T>, "a reduction's result is a number");
    decltype(plain(T())) total = 0;
    capture(type_name<T>(), "occa_total", okl_term_result(scalar_of<decltype(total)>(), &total));
    run(body, (std::string(how) + "(occa_total)").c_str());
    return total;
  }

private:
  static okl_term term_of(const scopeKernelArg &variable) {
    if (!variable.first_) throw exception("'" + variable.name + "' has no value");
    okl_argument value = kernelArg::resolve(*variable.first_);
    switch (value.kind) {
    case OKL_ARGUMENT_SIGNED: return okl_term_int64(value.as.i);
    case OKL_ARGUMENT_UNSIGNED: return okl_term_uint64(value.as.u);
    case OKL_ARGUMENT_REAL: return okl_term_double(value.as.real);
    case OKL_ARGUMENT_BYTES: return okl_term_bytes(value.as.pointer, value.bytes);
    case OKL_ARGUMENT_MEMORY: return okl_term_memory(value.as.memory);
    default:
      if (value.as.pointer) throw exception("'" + variable.name + "' is a host pointer; use wrapMemory");
      return okl_term_memory(nullptr);
    }
  }

  // A lambda's indices are ints, and messages name its place.
  void adopt(const baseFunction &lambda) {
    options_.index_type = OKL_INT32;
    file_ = lambda.file_;
    line_ = lambda.line_;
  }

  // Nothing for a parameter that has no name.
  std::string declare(std::string parameter, int first, int end) const {
    parameter.erase(parameter.find_last_not_of(' ') + 1);
    std::string name = parameter.substr(parameter.find_last_of(" &:") + 1);
    if (name.empty() || name == "int" || name == "int2" || name == "int3") return "";
    if (end - first == 1) return "int " + name + " = " + options_.ranges[first].index + ';';
    std::string text = "int" + std::to_string(end - first) + ' ' + name + '(';
    for (int i = first; i < end; ++i) text.append(options_.ranges[i].index) += i + 1 < end ? ", " : ");";
    return text;
  }

  okl_parallel_loop options_ = {};
  int rank_ = 0, count_ = 0, line_ = 0;
  okl_term terms_[OKL_MAX_CAPTURES];
  std::string names_, preamble_;
  const json *properties_ = nullptr;
  const char *file_ = nullptr;
};

} // namespace detail
} // namespace OCCA_NAMESPACE

#endif

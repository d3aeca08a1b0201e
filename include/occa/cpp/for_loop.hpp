// occa::forLoop: forLoop().tile({n, 64}).run(f), or forLoop().outer(rows).inner(columns).run(f).
#ifndef OCCA_CPP_FOR_LOOP_HPP
#define OCCA_CPP_FOR_LOOP_HPP

#include "array.hpp"

namespace OCCA_NAMESPACE {

// What one index runs over.
class iteration {
public:
  iteration(int count) : end_(count), step_(count < 0 ? -1 : 1) {}
  iteration(const range &given) : start_(given.start), end_(given.end), step_(given.step) {}
  template <class T, detail::only_if<std::is_same_v<T, int>> = 0>
  iteration(const array<T> &given) : indices_(given.memory()) {}

  void add_to(detail::loop &nest, okl_loop_level level) const {
    okl_loop_range &added =
        indices_.isInitialized() ? nest.add_range(indices_) : nest.add_range(start_, end_, step_);
    if (level == OKL_LEVEL_OUTER && tile_) added.tile = tile_;
    else added.level = level;
  }

protected:
  int tile_ = 0;

private:
  dim_t start_ = 0, end_ = 0, step_ = 1;
  memory indices_;
};

class tileIteration : public iteration {
public:
  tileIteration(const iteration &given, int size) : iteration(given) {
    if (size < 1) throw exception("a tile needs at least 1 iteration, not " + std::to_string(size));
    tile_ = size;
  }
};

namespace detail {

template <size_t count>
using index_of = std::conditional_t<count == 1, int, std::conditional_t<count == 2, int2, int3>>;

// With no inner iterations, its lambda takes one index.
template <size_t outer_count, size_t inner_count> class loop_nest {
public:
  template <class... Iterations> auto inner(const Iterations &...given) const {
    static_assert(!inner_count && sizeof...(given) >= 1 && sizeof...(given) <= 3,
                  "a loop has 1 to 3 inner iterations");
    loop_nest<outer_count, sizeof...(given)> whole = {device, iterations};
    (whole.iterations.emplace_back(given), ...);
    return whole;
  }

  template <class... Indices> void run(const function<void(Indices...)> &body) const {
    launch(body.scope, body);
  }
  template <class... Indices> void run(const scope &more, const function<void(Indices...)> &body) const {
    launch(more + body.scope, body);
  }

  occa::device device;
  std::vector<iteration> iterations;

private:
  template <class... Indices>
  void launch(const scope &variables, const function<void(Indices...)> &body) const {
    using wanted = std::conditional_t<inner_count == 0, void(index_of<outer_count>),
                                      void(index_of<outer_count>, index_of<inner_count>)>;
    static_assert(
        std::is_same_v<void(std::decay_t<Indices>...), wanted>,
        "the lambda takes an int, int2 or int3 for the outer iterations, and one for any inner ones");
    // As in OCCA, the scope's memory decides.
    loop nest(variables.device.isInitialized() || !device.isInitialized() ? variables.getDevice() : device);
    for (size_t i = 0; i < iterations.size(); ++i)
      iterations[i].add_to(nest, i < outer_count ? OKL_LEVEL_OUTER : OKL_LEVEL_INNER);
    nest.capture(variables);
    nest.run_in_place(body, outer_count);
  }
};

} // namespace detail

class forLoop {
public:
  occa::device device;

  forLoop() = default;
  forLoop(const occa::device &where) : device(where) {}

  template <class... Iterations> auto outer(const Iterations &...given) const {
    static_assert(sizeof...(given) >= 1 && sizeof...(given) <= 3, "a loop has 1 to 3 outer iterations");
    return detail::loop_nest<sizeof...(given), 0>{device, {iteration(given)...}};
  }
  // Templates, so that only a program that calls them compiles them.
  template <class Tile = tileIteration> auto tile(const Tile &x) const { return outer(x); }
  template <class Tile = tileIteration> auto tile(const Tile &x, const Tile &y) const { return outer(x, y); }
  template <class Tile = tileIteration> auto tile(const Tile &x, const Tile &y, const Tile &z) const {
    return outer(x, y, z);
  }
};

} // namespace OCCA_NAMESPACE

#endif

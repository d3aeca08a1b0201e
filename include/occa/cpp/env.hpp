// The settings, the cache folder and library paths. Programs assign to the first two as plain variables, so
// libokl is told of a change when it is next used.
#ifndef OCCA_CPP_ENV_HPP
#define OCCA_CPP_ENV_HPP

#include "json.hpp"

#include <unistd.h>

namespace OCCA_NAMESPACE {
namespace detail {

inline std::string with_slash(const std::string &folder) {
  return folder.empty() || folder.back() == '/' ? folder : folder + '/';
}

// Empty if there is none.
inline std::string cache_folder() {
  char *path = nullptr;
  return okl_get_cache_folder(&path) == OKL_OK ? with_slash(owned<char>(path).get()) : "";
}

inline std::string named_folder(const char *variable) {
  const char *path = std::getenv(variable);
  return with_slash(path ? path : "");
}

} // namespace detail

namespace env {
// NOLINTBEGIN(bugprone-throwing-static-initialization,cert-err58-cpp): only if memory runs out before main
inline std::string OCCA_CACHE_DIR = detail::cache_folder();
// The library needs no files of its own, so nothing reads these two.
inline std::string OCCA_DIR = detail::named_folder("OCCA_DIR");
inline std::string OCCA_INSTALL_DIR = detail::named_folder("OCCA_INSTALL_DIR");
// NOLINTEND(bugprone-throwing-static-initialization,cert-err58-cpp)
} // namespace env

namespace detail {

// Keeps the program's variables and libokl in step. Either side may change, since C code sees only libokl's.
class environment {
public:
  json &settings() {
    std::lock_guard<std::mutex> lock(mutex_);
    publish_settings();
    json theirs = json::fromOkl(okl_settings());
    if (theirs != known_settings_) known_settings_ = settings_ += theirs;
    return settings_;
  }

  void publish() {
    std::lock_guard<std::mutex> lock(mutex_);
    publish_settings();
    if (env::OCCA_CACHE_DIR != known_folder_) set_folder(env::OCCA_CACHE_DIR);
    else read_folder();
  }

  void set_cache_folder(const std::string &path) {
    std::lock_guard<std::mutex> lock(mutex_);
    set_folder(path);
  }

private:
  void set_folder(const std::string &path) {
    check(okl_set_cache_folder(path.empty() ? nullptr : path.c_str()));
    read_folder();
  }

  // Writes only a change, since other threads may be reading the variable.
  void read_folder() {
    known_folder_ = cache_folder();
    if (env::OCCA_CACHE_DIR != known_folder_) env::OCCA_CACHE_DIR = known_folder_;
  }

  void publish_settings() {
    if (settings_ == known_settings_) return;
    repeat_edits(known_settings_, settings_, okl_settings());
    known_settings_ = settings_;
  }

  // Does to `node` what turned `before` into `after`.
  static void repeat_edits(const json &before, const json &after, okl_json *node) {
    if (!after.isObject() || okl_json_kind_of(node) != OKL_JSON_OBJECT) return after.storeIn(node);
    for (const auto &[key, value] : before.object())
      if (!after.has(key)) okl_json_remove(node, okl_json_find(node, key.c_str()));
    for (const auto &[key, value] : after.object()) {
      if (value == before[key]) continue;
      okl_json *member = nullptr;
      check(okl_json_make(node, key.c_str(), &member));
      repeat_edits(before[key], value, member);
    }
  }

  std::mutex mutex_;
  json settings_ = json::object_, known_settings_ = json::object_;
  std::string known_folder_ = env::OCCA_CACHE_DIR;
};

// NOLINTNEXTLINE(bugprone-throwing-static-initialization,cert-err58-cpp): as above
inline environment &the_environment = *new environment;

// The properties of a call that makes an object. A string stands for the JSON in it.
inline owned<okl_json> call_properties(const json &given) {
  the_environment.publish();
  if (given.isString()) return make<okl_json>(okl_json_parse, given.string().c_str());
  return given.isInitialized() ? given.toOkl() : nullptr;
}

// The same for a kernel. Each member of `functions`, an OCCA_FUNCTION, becomes a helper after the `headers`.
inline owned<okl_json> kernel_properties(const okl_device *device, const json &given) {
  owned<okl_json> own = call_properties(given);
  if (!okl_json_find(own.get(), "functions") &&
      !okl_json_find(okl_device_properties(device), "kernel/functions"))
    return own;
  own = make<okl_json>(okl_device_layer, device, "kernel", own.get());
  okl_json *headers = nullptr, *header = nullptr;
  check(okl_json_make(own.get(), "headers", &headers));
  for (okl_json *at = okl_json_at(okl_json_find(own.get(), "functions"), 0); at; at = okl_json_next(at)) {
    check(okl_json_insert(headers, okl_json_size(headers), &header));
    check(okl_json_set_string(header, nullptr,
                              (std::string("auto ") + okl_json_key(at) + okl_json_text(at, "")).c_str()));
  }
  return own;
}

} // namespace detail

// The lowest layer of all properties. Edit it while no other thread uses the library.
inline json &settings() { return detail::the_environment.settings(); }

namespace env {
// An empty path goes back to the environment's.
inline void setOccaCacheDir(const std::string &path) { detail::the_environment.set_cache_folder(path); }
} // namespace env

namespace io {

// Makes occa://LIBRARY/FILE stand for FILE in `folder`.
inline void addLibraryPath(const std::string &library, const std::string &folder) {
  if (!folder.empty()) detail::check(okl_add_library_folder(library.c_str(), folder.c_str()));
}

inline std::string expandFilename(const std::string &path) {
  return detail::make<char>(okl_path_expand, path.c_str()).get();
}

inline bool exists(const std::string &path) {
  char *expanded = nullptr;
  return okl_path_expand(path.c_str(), &expanded) == OKL_OK &&
         ::access(detail::owned<char>(expanded).get(), F_OK) == 0;
}

} // namespace io
} // namespace OCCA_NAMESPACE

#endif

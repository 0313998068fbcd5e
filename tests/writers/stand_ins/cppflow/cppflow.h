#pragma once

#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <utility>

#include <tensorflow/c/c_api.h>
#include <tensorflow/c/eager/c_api.h>

namespace cppflow {

inline bool status_check(TF_Status* status) {
  return TF_GetCode(status) == TF_OK ? true : throw std::runtime_error(TF_Message(status));
}

class context {
 public:
  explicit context(TFE_ContextOptions* opts = nullptr) {
    handle_ = TFE_NewContext(opts ? opts : TFE_NewContextOptions(), get_status());
    status_check(get_status());
  }
  ~context() { TFE_DeleteContext(handle_); }
  context(const context&) = delete;
  context& operator=(context&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  static TFE_Context* get_context();
  static TF_Status* get_status() {
    static TF_Status* const status = TF_NewStatus();
    return status;
  }

 private:
  TFE_Context* handle_ = nullptr;
};

inline context& get_global_context() {
  static context global;
  return global;
}

inline TFE_Context* context::get_context() { return get_global_context().handle_; }

class model {
 public:
  enum TYPE { SAVED_MODEL, FROZEN_GRAPH };

  explicit model(const std::string& filename, const TYPE type = TYPE::SAVED_MODEL) {
    TF_SessionOptions* blank = TF_NewSessionOptions();
    TF_Status* status = context::get_status();
    if (type == SAVED_MODEL) {
      const char* tag = "serve";
      TF_LoadSessionFromSavedModel(blank, nullptr, filename.c_str(), &tag, 1, graph_, nullptr, status);
    } else {
      TF_NewSession(graph_, blank, status);
      std::ifstream file(filename, std::ios::binary);
      const std::string content(std::istreambuf_iterator<char>(file), {});
      const TF_Buffer graph_def = {content.data(), content.size(), nullptr};
      TF_GraphImportGraphDef(graph_, &graph_def, TF_NewImportGraphDefOptions(), status);
    }
    status_check(status);
  }

 private:
  TF_Graph* graph_ = TF_NewGraph();
};

}  // namespace cppflow

#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "models/core/model.h"

namespace meshvp {

/// A kind of model that netlists can name.
struct ModelType {
  std::string_view name;
  std::string_view help;
  std::unique_ptr<Model> (*construct)(const ModelSetup&);

  template <typename T>
  static ModelType of(std::string_view name, std::string_view help) {
    return {name, help, [](const ModelSetup& setup) -> std::unique_ptr<Model> { return std::make_unique<T>(setup); }};
  }

  /// Makes an instance, which the simulation then owns. With no settings at all, every model can be made.
  Model& create(const ModelSetup& setup) const;
};

bool enrol_model(const ModelType& type);
const ModelType* find_model_type(std::string_view name);
/// Sorted.
std::vector<std::string> model_type_names();

}  // namespace meshvp

/// Enrols the class `Type` under `name`, with one line of help.
#define MESHVP_MODEL(Type, name, help) \
  [[maybe_unused]] static const bool kEnrolled##Type = ::meshvp::enrol_model(::meshvp::ModelType::of<Type>(name, help))

#include "models/core/registry.h"

#include <algorithm>
#include <map>

namespace meshvp {
namespace {

std::map<std::string_view, ModelType>& model_types() {
  static std::map<std::string_view, ModelType> types;
  return types;
}

}  // namespace

Model& ModelType::create(const ModelSetup& setup) const {
  const Simulation::Scope scope{setup.simulation};
  // Composites are not SystemC modules, so the path is one name, without SystemC's separator.
  std::string flat_name = setup.path;
  std::replace(flat_name.begin(), flat_name.end(), '.', '/');
  const sc_core::sc_module_name module_name{flat_name.c_str()};
  Model& model = setup.simulation.adopt(construct(setup));
  model.check_settings();
  return model;
}

bool enrol_model(const ModelType& type) {
  if (!model_types().emplace(type.name, type).second) {
    throw std::logic_error{"two models are named " + std::string{type.name}};
  }
  return true;
}

const ModelType* find_model_type(std::string_view name) {
  const auto found = model_types().find(name);
  return found != model_types().end() ? &found->second : nullptr;
}

std::vector<std::string> model_type_names() {
  std::vector<std::string> names;
  for (const auto& [name, type] : model_types()) names.emplace_back(name);
  return names;
}

}  // namespace meshvp

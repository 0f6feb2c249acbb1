#include "models/core/yaml.h"

#include <yaml-cpp/yaml.h>

namespace meshvp {
namespace {

Value convert(const YAML::Node& node, const std::shared_ptr<const std::string>& file) {
  const Location where{file, node.Mark().line + 1};
  if (node.IsScalar()) return Value{node.Scalar(), where};
  if (node.IsSequence()) {
    Value::List list;
    for (const YAML::Node& item : node) list.push_back(convert(item, file));
    return Value{std::move(list), where};
  }
  if (!node.IsMap()) return Value{where};
  Value::Map map;
  for (const auto& entry : node) map.push_back({convert(entry.first, file), convert(entry.second, file)});
  return Value{std::move(map), where};
}

}  // namespace

Value parse_yaml(const std::string& text, const std::string& file) {
  const auto name = std::make_shared<const std::string>(file);
  try {
    return convert(YAML::Load(text), name);
  } catch (const YAML::Exception& error) {
    throw InputError{{name, error.mark.line + 1}, error.msg};
  }
}

}  // namespace meshvp

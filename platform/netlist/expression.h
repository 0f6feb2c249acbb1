#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "platform/netlist/context.h"

namespace meshvp::netlist {

/// A parsed expression. docs/netlist.md gives the operators.
struct Expression {
  enum class Op : std::uint8_t {
    kLiteral,
    kName,
    kList,
    kIndex,
    kLength,
    kChoose,  ///< The operands are the value if true, the condition, and the value if false.
    kOr,
    kAnd,
    kNot,
    kEqual,
    kUnequal,
    kIn,
    kNotIn,
    kRange,
    // Arithmetic, on two numbers.
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kMin,
    kMax,
    kAdd,
    kSubtract,
    kRemainder,
    kMultiply,
    kDivide,
    kBitOr,
    kBitXor,
    kBitAnd,
    kShiftLeft,
    kShiftRight,
    kLog2,
  };

  [[nodiscard]] Operand evaluate(Context& context) const;

  Op op = Op::kLiteral;
  Location where;
  std::vector<Expression> operands;
  Operand literal;
  std::string name;
  std::size_t height = 1;
};

}  // namespace meshvp::netlist

#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "platform/netlist/expression.h"

namespace meshvp::netlist {

bool is_name_character(char letter);

/// Reads expressions, and the syntax around them, out of one piece of text.
class Parser {
 public:
  explicit Parser(const Value& source, std::size_t start = 0)
      : source_{source}, text_{source.text()}, position_{start} {}

  Expression expression();
  /// What follows a `$`: a name with its fields, or an expression in parentheses.
  Expression substitution();
  /// `also` lists further characters that the name may hold.
  std::string name(std::string_view also = "");

  /// Skips spaces, and takes `token` if it comes next.
  bool accept(std::string_view token);
  void expect(std::string_view token);
  void expect_end();
  [[nodiscard]] std::size_t position() const { return position_; }

 private:
  Expression binary(int level);
  Expression unary();
  Expression primary();
  Expression number();
  Expression quoted(char quote);
  Expression call(const std::string& function);
  std::vector<Expression> items(std::string_view closer);
  Expression field(Expression whole);

  [[nodiscard]] Expression literal(Operand value) const;
  [[nodiscard]] Expression named(std::string name) const;
  [[nodiscard]] Expression node(Expression::Op op, std::vector<Expression> operands) const;
  template <typename... Operands>
  Expression node(Expression::Op op, Expression first, Operands... others) const;
  void check_depth(std::size_t depth) const;

  [[nodiscard]] char peek(std::size_t ahead = 0) const;
  [[nodiscard]] bool at_field() const;
  void skip_spaces();
  [[noreturn]] void fail_expected(std::string_view wanted) const;

  Value source_;
  std::string_view text_;
  std::size_t position_;
  std::size_t depth_ = 0;
};

}  // namespace meshvp::netlist

#include "platform/netlist/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "models/core/yaml.h"

namespace meshvp::netlist {
namespace {

using Op = Expression::Op;

struct Infix {
  std::string_view token;
  Op op;
  int level;  ///< Higher binds tighter.
};

constexpr int kComparisonLevel = 3;
/// A token comes before any that is its prefix.
constexpr std::array<Infix, 21> kInfixes{
    {{"or", Op::kOr, 1},       {"and", Op::kAnd, 2},    {"<<", Op::kShiftLeft, 8},   {">>", Op::kShiftRight, 8},
     {"==", Op::kEqual, 3},    {"!=", Op::kUnequal, 3}, {"<=", Op::kLessOrEqual, 3}, {">=", Op::kGreaterOrEqual, 3},
     {"<", Op::kLess, 3},      {">", Op::kGreater, 3},  {"in", Op::kIn, 3},          {"not in", Op::kNotIn, 3},
     {"..", Op::kRange, 4},    {"|", Op::kBitOr, 5},    {"^", Op::kBitXor, 6},       {"&", Op::kBitAnd, 7},
     {"+", Op::kAdd, 9},       {"-", Op::kSubtract, 9}, {"*", Op::kMultiply, 10},    {"/", Op::kDivide, 10},
     {"%", Op::kRemainder, 10}}};

struct Function {
  std::string_view name;
  Op op;
  std::size_t arguments;
};

constexpr std::array<Function, 4> kFunctions{
    {{"len", Op::kLength, 1}, {"log2", Op::kLog2, 1}, {"min", Op::kMin, 2}, {"max", Op::kMax, 2}}};
constexpr std::array<std::string_view, 6> kKeywords{"if", "else", "or", "and", "not", "in"};

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool starts_name(char letter) { return is_name_character(letter) && !is_digit(letter); }

}  // namespace

bool is_name_character(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

template <typename... Operands>
Expression Parser::node(Op op, Expression first, Operands... others) const {
  std::vector<Expression> operands;
  operands.reserve(1 + sizeof...(others));
  operands.push_back(std::move(first));
  (operands.push_back(std::move(others)), ...);
  return node(op, std::move(operands));
}

Expression Parser::expression() {
  Expression value = binary(1);
  if (!accept("if")) return value;
  Expression condition = binary(1);
  expect("else");
  check_depth(++depth_);
  Expression otherwise = expression();
  --depth_;
  return node(Op::kChoose, std::move(value), std::move(condition), std::move(otherwise));
}

Expression Parser::substitution() {
  if (peek() == '(') return primary();
  if (!starts_name(peek())) fail_expected("a name or '(' after '$'");
  Expression value = named(name());
  while (at_field()) value = field(std::move(value));
  return value;
}

Expression Parser::binary(int level) {
  check_depth(++depth_);
  Expression left = level <= kComparisonLevel && accept("not") ? node(Op::kNot, binary(kComparisonLevel)) : unary();
  for (bool compared = false;;) {
    const std::size_t before = position_;
    const auto* infix =
        std::find_if(kInfixes.begin(), kInfixes.end(), [this](const Infix& known) { return accept(known.token); });
    if (infix == kInfixes.end() || infix->level < level) {
      position_ = before;
      break;
    }
    if (infix->level == kComparisonLevel && std::exchange(compared, true)) {
      source_.fail("comparisons do not chain; join them with 'and'");
    }
    left = node(infix->op, std::move(left), binary(infix->level + 1));
  }
  --depth_;
  return left;
}

Expression Parser::unary() {
  constexpr int kTightest = 11;
  if (accept("-")) return node(Op::kSubtract, literal(Operand::of(0)), binary(kTightest));
  if (accept("~")) return node(Op::kBitXor, literal(Operand::of(-1)), binary(kTightest));
  Expression value = primary();
  while (at_field() || peek() == '[') {
    if (accept("[")) {
      value = node(Op::kIndex, std::move(value), expression());
      expect("]");
    } else {
      value = field(std::move(value));
    }
  }
  return value;
}

Expression Parser::primary() {
  accept("$");
  if (accept("(")) {
    Expression inner = expression();
    expect(")");
    return inner;
  }
  if (accept("[")) return node(Op::kList, items("]"));
  if (is_digit(peek())) return number();
  if (peek() == '\'' || peek() == '"') return quoted(peek());
  if (!starts_name(peek())) fail_expected("a number, a name or '('");
  std::string word = name();
  if (word == "true" || word == "false") return literal(Operand{Value{word, source_.location()}});
  return accept("(") ? call(word) : named(std::move(word));
}

Expression Parser::number() {
  const std::size_t start = position_;
  while (is_name_character(peek()) || (peek() == '.' && is_digit(peek(1)))) ++position_;
  if (peek() == ' ' && starts_name(peek(1))) {
    const std::size_t digits_end = position_;
    if (std::count(kKeywords.begin(), kKeywords.end(), name()) != 0) position_ = digits_end;
  }
  if (text_.substr(position_ - 1).starts_with("B/s") && !is_name_character(peek(2))) position_ += 2;
  return literal(
      Operand{Number::parse(Value{std::string{text_.substr(start, position_ - start)}, source_.location()})});
}

Expression Parser::quoted(char quote) {
  const std::size_t start = position_ + 1;
  position_ = std::min(text_.find(quote, start), text_.size());
  if (position_ == text_.size()) fail_expected("a closing quote");
  return literal(Operand{Value{std::string{text_.substr(start, position_++ - start)}, source_.location()}});
}

Expression Parser::call(const std::string& function) {
  const auto* known = std::find_if(kFunctions.begin(), kFunctions.end(),
                                   [&](const Function& candidate) { return candidate.name == function; });
  if (known == kFunctions.end()) {
    source_.fail(fmt::format("there is no function '{}'; there are len, log2, min and max", function));
  }
  std::vector<Expression> arguments = items(")");
  if (arguments.size() != known->arguments) {
    source_.fail(fmt::format("{} takes {}", function, known->arguments == 1 ? "one argument" : "two arguments"));
  }
  return node(known->op, std::move(arguments));
}

std::vector<Expression> Parser::items(std::string_view closer) {
  std::vector<Expression> found;
  if (accept(closer)) return found;
  do {
    found.push_back(expression());
  } while (accept(","));
  expect(closer);
  return found;
}

Expression Parser::field(Expression whole) {
  expect(".");
  return node(Op::kIndex, std::move(whole), literal(Operand{Value{name(), source_.location()}}));
}

std::string Parser::name(std::string_view also) {
  skip_spaces();
  const std::size_t start = position_;
  if (is_digit(peek())) fail_expected("a name");
  while (is_name_character(peek()) || also.find(peek()) != std::string_view::npos) ++position_;
  if (position_ == start) fail_expected("a name");
  return std::string{text_.substr(start, position_ - start)};
}

bool Parser::accept(std::string_view token) {
  skip_spaces();
  if (!text_.substr(position_).starts_with(token)) return false;
  if (is_name_character(token.back()) && is_name_character(peek(token.size()))) return false;
  position_ += token.size();
  return true;
}

void Parser::expect(std::string_view token) {
  if (!accept(token)) fail_expected(fmt::format("'{}'", token));
}

void Parser::expect_end() {
  skip_spaces();
  if (position_ != text_.size()) fail_expected("nothing more");
}

Expression Parser::literal(Operand value) const { return {.where = source_.location(), .literal = std::move(value)}; }

Expression Parser::named(std::string name) const {
  return {.op = Op::kName, .where = source_.location(), .name = std::move(name)};
}

Expression Parser::node(Op op, std::vector<Expression> operands) const {
  std::size_t height = 1;
  for (const Expression& operand : operands) height = std::max(height, operand.height + 1);
  check_depth(height);
  return {.op = op, .where = source_.location(), .operands = std::move(operands), .height = height};
}

void Parser::check_depth(std::size_t depth) const {
  if (depth > kDeepestNesting) source_.fail(fmt::format("this expression nests more than {} deep", kDeepestNesting));
}

char Parser::peek(std::size_t ahead) const {
  return position_ + ahead < text_.size() ? text_[position_ + ahead] : '\0';
}

bool Parser::at_field() const { return peek() == '.' && starts_name(peek(1)); }

void Parser::skip_spaces() {
  while (std::isspace(static_cast<unsigned char>(peek())) != 0) ++position_;
}

void Parser::fail_expected(std::string_view wanted) const {
  constexpr std::size_t kShown = 120;
  const std::string_view rest = text_.substr(position_, kShown);
  source_.fail(fmt::format("in '{}': expected {} {}", text_.substr(0, kShown), wanted,
                           rest.empty() ? "at the end" : fmt::format("at '{}'", rest)));
}

}  // namespace meshvp::netlist

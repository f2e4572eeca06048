#pragma once

#include <cctype>
#include <cstring>
#include <string>

#include "fault.h"

namespace stand_in {

// PTX text as words (names, numbers, directives, opcodes) and single marks, without comments.
class Tokens {
 public:
  explicit Tokens(const std::string& text) : text_(text) { advance(); }

  // Empty at the end.
  const std::string& peek() const { return token_; }

  int line() const { return line_; }

  std::string take() {
    if (token_.empty()) {
      throw refusal("the text ends too early");
    }
    std::string taken = token_;
    advance();
    return taken;
  }

  bool takeIf(const char* token) {
    const bool matches = token_ == token;
    if (matches) {
      advance();
    }
    return matches;
  }

  void expect(const char* token) {
    if (!takeIf(token)) {
      throw refusal("expected '" + std::string(token) + "' but found '" + token_ + "'");
    }
  }

  void skipPast(const char* token) {
    while (take() != token) {
    }
  }

  Fault refusal(const std::string& why) const {
    return {CUDA_ERROR_INVALID_PTX, "line " + std::to_string(line_) + ": " + why};
  }

 private:
  static bool isInWord(char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::strchr("_$%.-", c) != nullptr;
  }

  void advance() {
    skipBlanks();
    const size_t start = at_;
    while (at_ < text_.size() && isInWord(text_[at_])) {
      ++at_;
    }
    if (at_ == start && at_ < text_.size()) {
      ++at_;
    }
    token_ = text_.substr(start, at_ - start);
  }

  void skipBlanks() {
    for (bool in_comment = false; at_ < text_.size(); ++at_) {
      if (text_[at_] == '\n') {
        in_comment = false;
        ++line_;
      } else if (text_.compare(at_, 2, "//") == 0) {
        in_comment = true;
      } else if (!in_comment && std::isspace(static_cast<unsigned char>(text_[at_])) == 0) {
        return;
      }
    }
  }

  const std::string& text_;
  size_t at_ = 0;
  int line_ = 1;
  std::string token_;
};

}  // namespace stand_in

// The sets of bytes that a pattern can name, in the C locale whatever the process's is.
#pragma once

#include <string_view>

#include "host/kernels/grep/syntax.hpp"

namespace omniflash::grep {

ByteSet one_byte(char byte);
ByteSet in_both_cases(ByteSet bytes);
// `name` is as in [[:alpha:]]. This and the next throw an InputError that gives only the cause.
ByteSet named_class(std::string_view name);
// Takes a bracket expression, but for its opening bracket, off the front of `rest`.
ByteSet take_brackets(std::string_view& rest, bool ignore_case);

}  // namespace omniflash::grep

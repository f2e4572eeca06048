// Gives the fuzzer's target some saved inputs, with no fuzzer. Only a sanitized build can fail.
//
//     fuzz_replay FILE...
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

#include "fuzz_input.h"

int main(int argc, char** argv) {
  for (int index = 1; index < argc; ++index) {
    std::ifstream in(argv[index], std::ios::binary);
    if (!in) {
      std::cerr << "cannot read " << argv[index] << '\n';
      return 2;
    }
    const std::vector<uint8_t> input(std::istreambuf_iterator<char>(in), {});
    LLVMFuzzerTestOneInput(input.data(), input.size());
  }
  return 0;
}

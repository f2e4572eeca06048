// Runs planted bugs, each of which the emulator must report in the expected words.
#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "acl/acl.h"

struct Planted {
  const char* name;
  const char* expected;  // part of the message; null for sound code, which must pass
  std::function<aclError()> run;
};

inline int countMissed(const std::vector<Planted>& cases) {
  int missed = 0;
  for (const Planted& planted : cases) {
    const aclError code = planted.run();
    const char* recent = aclGetRecentErrMsg();
    const std::string message = recent == nullptr ? "" : recent;
    const bool as_expected =
        planted.expected == nullptr
            ? code == ACL_SUCCESS
            : code != ACL_SUCCESS && message.find(planted.expected) != std::string::npos;
    if (!as_expected) {
      std::printf("FAILED: %s gave %d: %s\n", planted.name, code, message.c_str());
      ++missed;
    }
  }
  std::printf("%zu cases, %d failed\n", cases.size(), missed);
  return missed;
}

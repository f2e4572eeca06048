package io.moegating.cli;

import io.moegating.Backend;
import io.moegating.BackendStatus;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "backends",
    description = "List the back ends, and what each unavailable one lacks.")
final class BackendsCommand implements Runnable {
  @Spec private CommandSpec command;

  @Override
  public void run() {
    for (Backend backend : Backend.values()) {
      BackendStatus status = backend.status();
      String state = status.available() ? "available" : "unavailable";
      command
          .commandLine()
          .getOut()
          .println(
              Text.format(
                  "%-10s %-12s %s", Text.name(backend), state, Text.oneLine(status.detail())));
    }
  }
}

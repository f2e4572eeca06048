package io.moegating.cli.fabric;

import picocli.CommandLine.Command;

@Command(name = "check", hidden = true, description = "Check that a network delivers.")
final class CheckCommand {}

package io.moegating.cli.fabric;

import picocli.CommandLine.Command;

@Command(
    name = "fabric",
    subcommands = CheckCommand.class,
    hidden = true,
    description = "Describe a network, cost traffic on it, or check that it delivers.")
public final class FabricCommand {}

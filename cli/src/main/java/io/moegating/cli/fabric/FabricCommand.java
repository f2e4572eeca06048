package io.moegating.cli.fabric;

import picocli.CommandLine.Command;

@Command(
    name = "fabric",
    subcommands = {DescribeCommand.class, CostCommand.class, CheckCommand.class},
    description = "Describe a network, cost traffic on it, or check that it delivers.")
public final class FabricCommand {}

package io.moegating.cli.fabric;

import picocli.CommandLine.Command;

@Command(
    name = "cluster",
    hidden = true,
    description = "Plan a model on a cluster, and predict what its routing costs.")
public final class ClusterCommand {}

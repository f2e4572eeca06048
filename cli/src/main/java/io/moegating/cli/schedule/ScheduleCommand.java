package io.moegating.cli.schedule;

import picocli.CommandLine.Command;

@Command(
    name = "schedule",
    hidden = true,
    description = "Solve the schedule of a collective ahead of time.")
public final class ScheduleCommand {}

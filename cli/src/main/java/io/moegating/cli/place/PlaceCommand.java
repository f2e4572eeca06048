package io.moegating.cli.place;

import picocli.CommandLine.Command;

@Command(name = "place", hidden = true, description = "Decide which devices hold which experts.")
public final class PlaceCommand {}

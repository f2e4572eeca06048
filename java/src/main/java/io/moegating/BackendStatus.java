package io.moegating;

/**
 * Whether a back end works on this machine.
 *
 * @param backend the back end
 * @param available whether a gate can be opened on it
 * @param detail what it runs on or, if it is not available, the cause and the remedy
 */
public record BackendStatus(Backend backend, boolean available, String detail) {}

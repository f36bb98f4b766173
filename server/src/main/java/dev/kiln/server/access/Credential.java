package dev.kiln.server.access;

/** A password or a token that has been accepted, for a connection that outlasts the request. */
@FunctionalInterface
public interface Credential {
    /** The user as they are now. Throws a {@link Refusal} once the password has been changed, or the token has ended. */
    Caller caller();
}

package dev.kiln.server.workload;

import dev.kiln.metadata.Names;
import dev.kiln.table.runtime.Allowance;
import java.util.OptionalDouble;

/**
 * A class of work, with its share of a server.
 *
 * @param slots how many of its queries run at once
 * @param cores the fraction of the cores that those may use together
 * @param memory the fraction of the engine's memory that they may hold together, if it has a limit
 */
public record WorkloadClass(String name, int slots, double cores, OptionalDouble memory) {
    /** Of the users who are in no other. Each of them has its share to themselves. */
    public static final String DEFAULT = "default";

    /** Of queued and scheduled jobs. */
    public static final String JOBS = "jobs";

    /** Names those who share it with a user. */
    public String groupOf(String user) {
        return name.equals(DEFAULT) ? "user " + Names.key(user) : "class " + name;
    }

    public Allowance allowanceOf(String user) {
        return new Allowance(groupOf(user), cores, memory.isPresent() ? memory.getAsDouble() / slots : 1);
    }
}

package dev.kiln.table.runtime;

import dev.kiln.engine.NoRoom;
import dev.kiln.error.ErrorCode;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.storage.DiskStore;

/** Rows that Kiln has Spark keep for it on the executors' disks. */
public final class HeldBlocks {
    private HeldBlocks() {}

    /** Runs what stores them, and says so if their disk is full. */
    public static <T> T store(Supplier<T> action) {
        try {
            return action.get();
        } catch (Exception e) {
            String trace = ExceptionUtils.getStackTrace(e);
            if (trace.contains(DiskStore.class.getName()) && NoRoom.isTheCauseOf(trace)) {
                throw ErrorCode.STORAGE_FAILED.error(
                        "There is no room for the statement's intermediate rows in spark.local.dir."
                                + " Free some on its disk, or point it at a larger one.",
                        e);
            }
            throw e;
        }
    }
}

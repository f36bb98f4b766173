package dev.kiln.engine;

import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Lowers threads' priority with Linux's scheduler, so that short queries get past them. A thread cannot have its priority back
 * without privileges, and hands it on to the threads that it starts.
 */
public final class Background {
    /** Such a thread gets about a fifth of the time that another would. */
    private static final int NICENESS = 7;

    private static final int PRIO_PROCESS = 0;

    /** On Linux a priority is that of one thread, and this means the caller. */
    private static final int THIS_THREAD = 0;

    private Background() {}

    private interface LibC extends Library {
        LibC SYSTEM = Native.load(Platform.C_LIBRARY_NAME, LibC.class);

        int getpriority(int which, int who);

        int setpriority(int which, int who, int niceness);
    }

    /** For good. It does nothing on other systems. */
    public static void enter() {
        send(THIS_THREAD);
    }

    static boolean hasCurrentThread() {
        return Platform.isLinux() && LibC.SYSTEM.getpriority(PRIO_PROCESS, THIS_THREAD) > usual();
    }

    /** Takes the system's id of a thread, which may have ended. */
    static void send(int thread) {
        if (Platform.isLinux()
                && (thread == THIS_THREAD || Files.exists(Path.of("/proc/self/task", Integer.toString(thread))))) {
            LibC.SYSTEM.setpriority(PRIO_PROCESS, thread, usual() + NICENESS);
        }
    }

    /** That of the process's first thread. */
    private static int usual() {
        return LibC.SYSTEM.getpriority(
                PRIO_PROCESS, (int) ProcessHandle.current().pid());
    }
}

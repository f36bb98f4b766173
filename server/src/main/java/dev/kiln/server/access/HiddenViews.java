package dev.kiln.server.access;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.views.definition.VisibleProjects;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Keeps a refusal from naming the views in its way that are outside the user's projects. */
public final class HiddenViews {
    private HiddenViews() {}

    public static Throwable maskedIn(Throwable thrown, Supplier<VisibleProjects> visible, Metastore metastore) {
        Optional<KilnException> refusal =
                KilnException.causing(thrown).filter(known -> known.code() == ErrorCode.NEEDED_BY_VIEW);
        if (refusal.isEmpty() || visible.get().areAll()) {
            return thrown;
        }
        String message = String.valueOf(refusal.get().getMessage());
        try {
            for (String name : longestFirst(visible.get(), metastore)) {
                message = message.replace(name, "<one of another project>");
            }
        } catch (KilnException e) {
            return e;
        }
        return ErrorCode.NEEDED_BY_VIEW.error(message);
    }

    /** One name may begin with another. */
    private static List<String> longestFirst(VisibleProjects visible, Metastore metastore) {
        return metastore.dependencies().views().stream()
                .flatMap(id -> metastore.tables().findById(id).stream())
                .map(view -> view.descriptor().tableName())
                .filter(name -> !visible.include(name))
                .map(TableName::toString)
                .sorted(Comparator.comparingInt(String::length).reversed())
                .toList();
    }
}

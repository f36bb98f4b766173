package dev.kiln.loader.view;

import dev.kiln.catalog.PlainViewChanges;
import dev.kiln.catalog.TableTarget;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.ErrorKind;
import dev.kiln.error.KilnException;
import dev.kiln.views.definition.PlainView;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.connector.catalog.TableChange;

/** {@code CREATE VIEW}, {@code ALTER VIEW} and {@code DROP VIEW}. */
public record PlainViewStatements(TableTarget target) {
    public void create(SparkSession spark, PlainViewDraft draft, CreateView.IfExists ifExists) {
        if (ifExists == CreateView.IfExists.SKIP && target.catalog().tableExists(target.identifier())) {
            return;
        }
        try {
            PlainView view =
                    draft.define(spark, target.catalog(), target.catalog().creatableName(target.identifier()));
            changes().create(view, ifExists == CreateView.IfExists.REPLACE);
        } catch (NoSuchNamespaceException e) {
            ExceptionUtils.<Boolean>rethrow(e);
        } catch (KilnException e) {
            if (e.code() == ErrorCode.NEEDED_BY_VIEW) {
                throw e;
            }
            if (e.kind() != ErrorKind.ALREADY_EXISTS || ifExists != CreateView.IfExists.SKIP) {
                throw e.code().error("Cannot create the view " + target + ". " + e.getMessage(), e);
            }
        }
    }

    public void alterQuery(SparkSession spark, String query) {
        requireView("Replace it with CREATE OR REPLACE");
        Map<String, String> properties =
                target.plainView().map(view -> view.definition().properties()).orElse(Map.of());
        create(spark, new PlainViewDraft(query, List.of(), properties), CreateView.IfExists.REPLACE);
    }

    public void setProperties(Map<String, String> properties) {
        alter(properties.entrySet().stream()
                .map(property -> TableChange.setProperty(property.getKey(), property.getValue())));
    }

    public void unsetProperties(List<String> keys) {
        alter(keys.stream().map(TableChange::removeProperty));
    }

    public void rename(TableTarget to) {
        requireView("Use ALTER TABLE");
        try {
            target.catalog().renameTable(target.identifier(), to.identifier());
        } catch (NoSuchTableException | TableAlreadyExistsException e) {
            ExceptionUtils.<Boolean>rethrow(e);
        }
    }

    public void drop(boolean ifExists) {
        if (!ifExists || target.catalog().tableExists(target.identifier())) {
            requireView("Use DROP TABLE, or DROP MATERIALIZED VIEW");
            changes().drop(target.name().orElseThrow());
        }
    }

    private void alter(Stream<TableChange> changes) {
        requireView("Use ALTER TABLE");
        try {
            target.catalog().alterTable(target.identifier(), changes.toArray(TableChange[]::new));
        } catch (NoSuchTableException e) {
            ExceptionUtils.<Boolean>rethrow(e);
        }
    }

    /** It does not read the definition, so that a view with a damaged one can be dropped. */
    private void requireView(String wayForTables) {
        if (target.descriptor().isPresent()) {
            throw ErrorCode.INVALID_SQL.error(
                    target + " stores rows, so it is not a plain view. " + wayForTables + ".");
        }
        if (!target.catalog().tableExists(target.identifier())) {
            ExceptionUtils.<Boolean>rethrow(new NoSuchTableException(target.identifier()));
        }
    }

    private PlainViewChanges changes() {
        return new PlainViewChanges(target.catalog().warehouse());
    }
}

package dev.kiln.server.session;

import dev.kiln.catalog.InternalCatalog;
import dev.kiln.catalog.TableTarget;
import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import dev.kiln.metadata.TableName;
import dev.kiln.metadata.store.Metastore;
import dev.kiln.table.setting.KilnSettings;
import dev.kiln.table.store.PinnedTable;
import dev.kiln.views.definition.VisibleProjects;
import java.time.ZoneId;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;

/** The Spark session and the catalog that a server works on. Requests never change this session; each has its own. */
public record Backend(SparkSession spark, InternalCatalog catalog) {
    public static Backend of(SparkSession spark, String catalogName) {
        if (!(spark.sessionState().catalogManager().catalog(catalogName) instanceof InternalCatalog catalog)) {
            throw ErrorCode.INVALID_SETTING.error(
                    "The catalog " + catalogName + " is not Kiln's. Set spark.sql.catalog." + catalogName + " to "
                            + InternalCatalog.class.getName() + ".");
        }
        return new Backend(spark, catalog);
    }

    public Metastore metastore() {
        return catalog.warehouse().metastore();
    }

    /** A session for one user's work. It shares nothing with this one but the process's settings. */
    public SparkSession newSession(VisibleProjects visible) {
        SparkSession session = spark.newSession();
        session.conf().set(KilnSettings.VISIBLE_PROJECTS.key(), visible.toSetting());
        return session;
    }

    /** The zone in which dates and times are read. */
    public ZoneId zone() {
        return DateTimeUtils.getZoneId(spark.sessionState().conf().sessionLocalTimeZone());
    }

    public TableTarget target(TableName name) {
        return TableTarget.of(catalog, name);
    }

    /** The table or view at its newest version. Throws {@code NOT_FOUND}. */
    public PinnedTable pin(TableName name) {
        return target(name).find().orElseThrow(() -> missing(name));
    }

    public static KilnException missing(TableName name) {
        return ErrorCode.TABLE_NOT_FOUND.error("The table " + name + " does not exist. Check its name, or create it.");
    }
}

package dev.kiln.server.thrift;

import dev.kiln.error.ErrorCode;
import dev.kiln.server.query.UserSession;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.apache.hive.service.rpc.thrift.TGetInfoType;
import org.apache.hive.service.rpc.thrift.TGetInfoValue;

/** What a client and the server tell each other as a session opens. */
final class Connecting {
    /** Hive's JDBC driver needs this since version 3. */
    static final Map<String, String> FOR_CLIENT = Map.of("hive.server2.thrift.resultset.default.fetch.size", "10000");

    private static final String DATABASE = "use:database";
    private static final String SETTING = "set:hiveconf:";
    private static final String OF_SPARK = "spark.";
    private static final int MAX_NAME_LENGTH = 128;

    private Connecting() {}

    /** Drivers add settings of Hive's on their own, which mean nothing here. Those of Spark are the user's, and are never passed over. */
    static void configure(UserSession session, Map<String, String> configuration) {
        configuration.forEach((given, value) -> {
            String key = StringUtils.removeStart(given, SETTING);
            if (key.equals(DATABASE) && !value.isEmpty()) {
                session.use(value);
            } else if (key.startsWith(OF_SPARK)) {
                session.set(key, value);
            }
        });
    }

    static void requireNoSparkSettings(Map<String, String> ofStatement) {
        ofStatement.keySet().stream()
                .filter(key -> key.startsWith(OF_SPARK))
                .findFirst()
                .ifPresent(key -> {
                    throw ErrorCode.UNSUPPORTED_OPTION.error(
                            "The setting " + key + " cannot be given for one statement. Use SET.");
                });
    }

    /** Tools choose their dialect by the name and the version of the database, so those are Spark's. */
    static TGetInfoValue info(TGetInfoType type) {
        return switch (type) {
            case CLI_SERVER_NAME -> TGetInfoValue.stringValue("Kiln");
            case CLI_DBMS_NAME -> TGetInfoValue.stringValue("Spark SQL");
            case CLI_DBMS_VER -> TGetInfoValue.stringValue(org.apache.spark.package$.MODULE$.SPARK_VERSION());
            case CLI_ODBC_KEYWORDS -> TGetInfoValue.stringValue("");
            case CLI_MAX_COLUMN_NAME_LEN, CLI_MAX_SCHEMA_NAME_LEN, CLI_MAX_TABLE_NAME_LEN ->
                TGetInfoValue.lenValue(MAX_NAME_LENGTH);
            default ->
                throw ErrorCode.UNSUPPORTED_OPERATION.error("The server does not tell " + type + ". Do without it.");
        };
    }
}

package dev.kiln.sources.jdbc;

import dev.kiln.error.ErrorCode;
import java.io.Serializable;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.function.FailableSupplier;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;

/** How to connect to a database. It holds secrets, and so is no record: nothing must print it. */
public final class JdbcEndpoint implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final String POSTGRESQL = "jdbc:postgresql:";
    private static final String MARIADB = "jdbc:mariadb:";
    private static final String MYSQL = "jdbc:mysql:";
    private static final Pattern PLACE_PARAMETER = Pattern.compile(
            "(?i)((pg)?(host|port)|portNumber|serverName|service|instanceName|cloudSqlInstance|database(Name)?)=.*");

    private final String url;
    private final Properties properties = new Properties();
    private final @Nullable String driverClass;

    JdbcEndpoint(Map<String, String> options) {
        String given = options.get("url");
        if (given == null) {
            throw ErrorCode.INVALID_SOURCE.error(
                    "A JDBC source needs source.url, such as 'jdbc:postgresql://db/shop'.");
        }
        this.driverClass = options.get("driver");
        if (given.startsWith(MARIADB) || given.startsWith(MYSQL)) {
            // Otherwise a tinyint of 2 is true, a year is a date, and the server may ask for this machine's files.
            Stream.of("tinyInt1isBit", "yearIsDateType", "allowLocalInfile")
                    .forEach(key -> properties.put(key, "false"));
        }
        // PostgreSQL's driver logs a URL that it cannot parse, so the parameters travel as properties.
        int mark = given.startsWith(POSTGRESQL) ? given.indexOf('?') : -1;
        this.url = mark < 0 ? given : given.substring(0, mark);
        for (String parameter :
                mark < 0 ? new String[0] : given.substring(mark + 1).split("&", -1)) {
            properties.put(
                    StringUtils.substringBefore(parameter, "="), decode(StringUtils.substringAfter(parameter, "=")));
        }
        Stream.of("user", "password")
                .filter(options::containsKey)
                .forEach(key -> properties.put(key, options.get(key)));
    }

    private JdbcEndpoint(JdbcEndpoint model, Map<String, String> further) {
        this.url = model.url;
        this.driverClass = model.driverClass;
        properties.putAll(model.properties);
        properties.putAll(further);
    }

    /** PostgreSQL's driver asks for replication only if it may assume a server that has it. */
    JdbcEndpoint forReplication() {
        return new JdbcEndpoint(
                this, Map.of("replication", "database", "assumeMinServerVersion", "9.4", "preferQueryMode", "simple"));
    }

    /** Finds the driver now, with this thread's classes. Any thread may then connect. */
    FailableSupplier<Connection, SQLException> connector() throws SQLException {
        List<String> spellings =
                url.startsWith(MYSQL) ? List.of(url, MARIADB + url.substring(MYSQL.length())) : List.of(url);
        ClassLoader classes = Utils.getContextOrSparkClassLoader();
        for (String spelling : spellings) {
            for (Driver driver : drivers(classes)) {
                if (driver.acceptsURL(spelling)) {
                    return () -> {
                        Thread.currentThread().setContextClassLoader(classes);
                        return driver.connect(spelling, (Properties) properties.clone());
                    };
                }
            }
        }
        throw ErrorCode.INVALID_SOURCE.error("No JDBC driver takes source.url. Check the URL; for a database other than"
                + " PostgreSQL, MariaDB or MySQL, add its driver with --jars.");
    }

    /** The server and database that the URL names, without credentials and the driver's options. */
    public String address() {
        String[] parts = url.split("[?;&]", -1);
        String place = parts[0].replaceFirst("^jdbc:(postgresql|mariadb|mysql):", "")
                .replaceFirst("(?<=//)[^/]*@|(?<=:)[^:/]+/[^@/]*@", "")
                .replaceAll(url.startsWith(POSTGRESQL) ? ":5432\\b" : ":3306\\b", "");
        Stream<String> parameters = Stream.concat(
                Stream.of(parts).skip(1),
                properties.stringPropertyNames().stream().map(key -> key + "=" + properties.getProperty(key)));
        return Stream.concat(
                        Stream.of(place),
                        parameters.filter(PLACE_PARAMETER.asMatchPredicate()).sorted())
                .collect(Collectors.joining(" "));
    }

    /** {@code DriverManager} would not give out a driver that came with {@code --jars}. */
    private List<Driver> drivers(ClassLoader loader) {
        if (driverClass == null) {
            return Stream.of(loader, JdbcEndpoint.class.getClassLoader())
                    .distinct()
                    .flatMap(each -> ServiceLoader.load(Driver.class, each).stream())
                    .map(ServiceLoader.Provider::get)
                    .toList();
        }
        try {
            return List.of(Class.forName(driverClass, false, loader)
                    .asSubclass(Driver.class)
                    .getConstructor()
                    .newInstance());
        } catch (ReflectiveOperationException | ClassCastException e) {
            throw ErrorCode.INVALID_SOURCE.error(
                    "source.driver is " + driverClass
                            + ", which is no JDBC driver here. Add its jar with --jars, or leave it out.",
                    e);
        }
    }

    /** The decoder's own error would quote part of a password. */
    private static String decode(String value) {
        if (Pattern.compile("%(?!\\p{XDigit}{2})").matcher(value).find()) {
            throw ErrorCode.INVALID_SOURCE.error(
                    "A parameter of source.url has a % that starts no escape. Write it as %25.");
        }
        return URLDecoder.decode(value, StandardCharsets.UTF_8);
    }
}

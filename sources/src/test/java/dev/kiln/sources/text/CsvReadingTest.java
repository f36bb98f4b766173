package dev.kiln.sources.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.kiln.sources.convert.Conversion;
import dev.kiln.sources.convert.Conversions;
import dev.kiln.sources.convert.Typing;
import dev.kiln.sources.csv.CsvFormat;
import dev.kiln.sources.spelling.FileSpellings;
import dev.kiln.sources.spelling.Kind;
import dev.kiln.sources.spelling.SourceForm;
import dev.kiln.sources.spelling.SpellingRules;
import dev.kiln.sources.spelling.SpellingRules.Purpose;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each result is the header and the records, with | between fields and the values in their plain forms. */
class CsvReadingTest {
    private static final Configuration HADOOP = new Configuration();

    @TempDir
    Path directory;

    private final Map<String, String> options = new HashMap<>();
    private StructType table = new StructType();
    private String query;
    private SourceForm form = SourceForm.NONE;
    private boolean remembers;

    @Test
    void formsOfOneTableReadAlike() throws IOException {
        List<String> forms = List.of(
                "id;name\n1;Zoë\n2;b\n",
                "id\tname\r\n1\tZoë\n2\tb\r",
                "id|name\n1|Zoë\n2|b",
                "sep=;\nid;name\n1;Zoë\n2;b\n",
                "Report\n\nid,name\n1,Zoë\n2,b\n",
                "Sales, by name;\n;\nid;name\n1;Zoë\n  \n2;b\n",
                "# Exported: today\n# By: me\nid,name\n1,Zoë\n2,b\n",
                "\n,\nid,name\n1,Zoë\n2,b\n",
                "id, name\n1, Zoë\n2, \"b\"\n",
                "id ,name ,\n1,Zoë,\n2,b,\n");
        for (StructType columns : List.of(new StructType(), StructType.fromDDL("id int, name string"))) {
            table = columns;
            for (String form : forms) {
                assertThat(read(form)).as(form).isEqualTo("id|name 1|Zoë 2|b");
            }
        }
    }

    @Test
    void anEncodingIsMarkedOrNamedAndNeverGuessed() throws IOException {
        String text = "id,name\n1,Zoë’s\n";
        for (String marked : List.of("UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE")) {
            assertThat(read(((char) 0xFEFF + text).getBytes(marked))).isEqualTo("id|name 1|Zoë’s");
        }
        for (String unmarked : List.of("UTF-16LE", "UTF-16BE")) {
            assertNeedsEncoding(unmarked, "a,b\n1,2\n", "line 1", "a|b 1|2");
            assertNeedsEncoding(unmarked, "\"a\",\"b\"\n1,2\n", "line 1", "a|b 1|2");
        }
        for (var word : Map.of(
                        "windows-1252", "Zoë",
                        "windows-1250", "Łódź",
                        "windows-1254", "Şişli",
                        "windows-1251", "Иванов",
                        "GBK", "北京",
                        "Shift_JIS", "テスト")
                .entrySet()) {
            assertNeedsEncoding(word.getKey(), "a\nx\n" + word.getValue(), "line 3", "a x " + word.getValue());
        }
        options.put("encoding", "windows-1252");
        assertThatThrownBy(() -> read(new byte[] {'a', '\n', 'x', '\n', (byte) 0x81}))
                .hasMessageContainingAll("a.csv, line 3", "not windows-1252");
    }

    private void assertNeedsEncoding(String encoding, String text, String line, String rows) throws IOException {
        byte[] bytes = text.getBytes(encoding);
        assertThatThrownBy(() -> read(bytes)).hasMessageContainingAll("a.csv, " + line, "option encoding");
        options.put("encoding", encoding);
        assertThat(read(bytes)).isEqualTo(rows);
        options.clear();
    }

    @Test
    void plainFilesAreReadAsTheyAre() throws IOException {
        for (String text : List.of(
                "tags\na;b\nc;d\n",
                "a,b\nx;y;z,1\nu;v;w,2\n",
                "a,b\n1.200,007\n",
                "a,2024,2025\nx,1,2\n",
                "#a,b\nx,y\n")) {
            assertThat(read(text)).isEqualTo(text.strip().replace(',', '|').replace('\n', ' '));
        }
        assertThat(read(",a\n0,x\n1,y\n")).isEqualTo("_c0|a 0|x 1|y");
    }

    @Test
    void anUnnamedIndexMakesNoTitle() throws IOException {
        assertThat(read(",a\nx,y\n")).isEqualTo("_c0|a x|y");
        assertThat(read(",a\nx,\ny,z\n")).isEqualTo("_c0|a x|null y|z");
        assertThat(read(",Staff\n\nname,city\nAnn,Oslo\n")).isEqualTo("name|city Ann|Oslo");
        assertSettled(",a\nx,few\ny,1\n", "line 2", "skipRows", "0", "_c0|a x|few y|1");
    }

    @Test
    void otherValuesSettleASpelling() throws IOException {
        assertThat(read("a,b\n03/04/2025,01/02/2025\n25/04/2025,\n"))
                .isEqualTo("a|b 2025-04-03|2025-02-01 2025-04-25|null");
        assertThat(read("a;b\n1.200;0,5\n3;1.000,25\n")).isEqualTo("a|b 1200|0.5 3|1000.25");
        assertThat(read("a,b\n\"1,200\",Yes\n\"1,234.5\",no\n\"\",no\n"))
                .isEqualTo("a|b 1200|true 1234.5|false null|false");
        String late = "a;b\n" + "1.200;03/04/2025\n".repeat(5000) + "0,5;04/25/2025\n";
        assertThat(read(late)).startsWith("a|b 1200|2025-03-04 ").endsWith(" 0.5|2025-04-25");
    }

    @Test
    void codesStayText() throws IOException {
        assertThat(read("ip,phone,country,list,price\n192.168.100.200,555 123 456,NO,\"1,2\",0.5\n"))
                .endsWith(" 192.168.100.200|555 123 456|NO|1,2|0.5");
        assertThat(read("a;b;c\n007,5;12.345.678.901.234.567.890;0,5\n"))
                .endsWith(" 007,5|12.345.678.901.234.567.890|0.5");
    }

    @Test
    void ambiguityNamesTheOptionThatSettlesIt() throws IOException {
        assertSettled("a\n03/04/2025\n", "a.csv, line 2", "dateFormat", "d/M/yyyy", "a 03/04/2025");
        assertSettled(
                "a\n3/4/2025 1:05 PM\n",
                "'M/d/yyyy h:mm a'",
                "timestampFormat",
                "M/d/yyyy h:mm a",
                "a 3/4/2025 1:05 PM");
        assertSettled("a;b\n1.200;x\n", "1.200 or 1200", "decimalSeparator", ",", "a|b 1200|x");
        assertSettled("a\n\"1,200\"\n", "1200 or 1.200", "decimalSeparator", ".", "a 1200");
        assertSettled("a;b,c\nx;y,z\n", "both ',' and ';'", "sep", ";", "a|b,c x|y,z");
        assertSettled("Staff,\nname,city\nAnn,Oslo\n", "line 2", "skipRows", "1", "name|city Ann|Oslo");
        assertSettled("k,n\na,1\nb,2.5\nTotal,3.5\n", "Line 4", "skipFooter", "1", "k|n a|1 b|2.5");
        assertThat(read("k,n\na,1\nb,2\nTotal,7\n")).endsWith("Total|7");
        assertThatThrownBy(() -> read("k,n\n,kg\na,1\nb,2\n")).hasMessageContaining("row of units");
    }

    @Test
    void aRowOfOnlySeparatorsIsNeverSkippedUnasked() throws IOException {
        assertThat(read("a,b\n1,x\n \n2,y\n\n")).isEqualTo("a|b 1|x 2|y");
        assertSettled("a,b\n1,x\n,\n2,y\n", "line 3", "keepEmptyRows", "false", "a|b 1|x 2|y");
        assertSettled("a,b\n,\n2,y\n,\n", "line 2", "keepEmptyRows", "true", "a|b null|null 2|y null|null");
        assertSettled("a,b\n1,x\n,\n", "line 3", "keepEmptyRows", "true", "a|b 1|x null|null");
        assertSettled("a,b\n1,x\n,\n\n,\n", "line 3", "keepEmptyRows", "false", "a|b 1|x");
        assertSettled("Sales\na,b\n1,x\n,\n2,y\n", "line 4", "keepEmptyRows", "false", "a|b 1|x 2|y");
        options.put("skipFooter", "1");
        assertSettled("a,b\n1,x\n,\nEnd,\n", "line 3", "keepEmptyRows", "false", "a|b 1|x");
    }

    @Test
    void ordinaryRowsAreNoTotals() throws IOException {
        assertThat(read("firm,rank\nShell,1\nBP,2\nTotal,3\n")).endsWith(" Total|3");
        assertThat(read("film,n\nUp,2\nHer,5\nTotal Recall,7\n")).endsWith(" Total Recall|7");
        assertThat(read("loss,n\ntotal,2\npartial,5\ntotal,7\n")).endsWith(" total|7");
        assertSettled("k,n\na,2\nb,5\nTotal:,7\n", "to 0 to load it", "skipFooter", "0", "k|n a|2 b|5 Total:|7");
    }

    @Test
    void listsInValuesAreNoSeparators() throws IOException {
        assertThat(read("id,tags\n\n1,a;b;c\n2,d;e;f\n")).isEqualTo("id|tags 1|a;b;c 2|d;e;f");
        options.put("header", "false");
        assertThat(read("1,a;b;c\n2,d;e;f\n")).isEqualTo("_c0|_c1 1|a;b;c 2|d;e;f");
        assertThat(read("1;2,5;x\n")).isEqualTo("_c0|_c1|_c2 1|2.5|x");
        assertSettled("x,a;b;c\n", "ambiguous", "sep", ",", "_c0|_c1 x|a;b;c");
    }

    @Test
    void valuesAreNotRespeltOnThinEvidence() throws IOException {
        assertSettled("kg,ids\n1.250,\"1,2\"\n", "1.250 or 1250", "decimalSeparator", ".", "kg|ids 1.250|1,2");
        String late = "a;b\n" + "1;x\n".repeat(20_000) + "1.000;x\n";
        assertThatThrownBy(() -> read(late)).hasMessageContaining("1.000 or 1000");
        assertThat(read("a\n" + "yes\nno\n".repeat(10_000) + "maybe\n")).startsWith("a yes no ");
        options.put("decimalSeparator", ",");
        assertThat(read(late)).endsWith(" 1000|x");
    }

    @Test
    void namesFollowTheTable() throws IOException {
        table = StructType.fromDDL("id int, unit_price double");
        assertThat(read("Unit Price;ID \n0,5;1\n")).isEqualTo("unit_price|id 0.5|1");
        assertThat(read("Unit Price,unit_price\n1,2\n")).isEqualTo("Unit Price|unit_price 1|2");
        table = StructType.fromDDL("id int, ` name` string, _c2 string");
        assertThat(read("id, name,\n1, x,\n")).isEqualTo("id| name|_c2 1| x|null");
    }

    @Test
    void aQueryGetsTheTextThatItMayParse() throws IOException {
        query = "SELECT to_date(a, 'dd/MM/yyyy'), replace(b, ',', '.'), ` c` FROM source";
        assertThat(read("a;b; c;d\n03/04/2025;0,5;yes;1.200\n")).isEqualTo("a|b| c|d 03/04/2025|0,5|yes|1200");
        options.put("header", "false");
        query = "SELECT split(_c1, ';') FROM source";
        assertThat(read("x,a;b;c\n")).isEqualTo("_c0|_c1 x|a;b;c");
        query = "SELECT _c2 FROM source";
        assertThat(read("x,a;b;c\n")).isEqualTo("_c0|_c1|_c2 x,a|b|c");
    }

    @Test
    void emptyRowsCanBeKept() throws IOException {
        options.put("keepEmptyRows", "true");
        assertThat(read("a,b\n1,2\n,\n")).isEqualTo("a|b 1|2 null|null");
    }

    @Test
    void theFirstFileSettlesWhatLaterOnesLeaveOpen() throws IOException {
        remembers = true;
        read("Sales\n\nday;amount\n15.01.2025;1.234,56\n");
        assertThat(form.toProperties())
                .isEqualTo(Map.of(
                        "sourceForm.sep", ";",
                        "sourceForm.skipRows", "2",
                        "sourceForm.decimalSeparator", ",",
                        "sourceForm.dateFormat", "d.M.yyyy"));
        table = StructType.fromDDL("day date, amount double");
        assertThat(read("day;amount\n01.03.2025;1.200\n")).isEqualTo("day|amount 2025-03-01|1200");

        assertThat(read("day,amount\n3/25/2025,1.25\n")).isEqualTo("day|amount 2025-03-25|1.25");
        assertThatThrownBy(() -> read("day,amount\n2025-03-01,1.200\n")).hasMessageContaining("decimalSeparator");
        assertThatThrownBy(() -> read("day,amount\n01.03.2025,1\n")).hasMessageContaining("dateFormat");
        assertThatThrownBy(() -> read("day;amount\n01/03/2025;1\n")).hasMessageContaining("dateFormat");
        assertThat(read("day;amount\n01.03.2025;1,200\n")).isEqualTo("day|amount 2025-03-01|1.200");
    }

    @Test
    void aSpellingThatFilesContradictIsNoLongerReliedOn() throws IOException {
        remembers = true;
        table = StructType.fromDDL("day date, price double, n double");
        read("day;price;n\n15/01/2025;0,5;1\n");
        assertThatThrownBy(() -> read("day;price;n\n01/03/2025;0.5;1.200\n")).hasMessageContaining("dateFormat");
        assertThat(read("day;price;n\n15/03/2025;0.5;1.200\n")).endsWith(" 2025-03-15|0.5|1.200");
        assertThat(form.get("decimalSeparator")).contains("mixed");
        assertThatThrownBy(() -> read("day;price;n\n15/03/2025;1;1.200\n")).hasMessageContaining("decimalSeparator");
        assertThat(read("day;price;n\n01/03/2025;1;1\n")).endsWith(" 2025-03-01|1|1");
    }

    @Test
    void columnsThatDifferAreSettledEachByItself() throws IOException {
        remembers = true;
        table = StructType.fromDDL("lat double, amount double, n double");
        read("lat;amount;n\n48.1371;0,5;1\n");
        assertThat(form.toProperties()).containsEntry("sourceForm.columns", "{\"amount\":\",\",\"lat\":\".\"}");
        assertThat(read("lat;amount;n\n48.137;1.200;1\n")).endsWith(" 48.137|1200|1");
        assertThatThrownBy(() -> read("lat;amount;n\n48;1;1.200\n")).hasMessageContaining("decimalSeparator");
    }

    @Test
    void aPointThatWasTakenForGrantedStaysAPoint() throws IOException {
        remembers = true;
        table = StructType.fromDDL("id int, kg double");
        assertThat(read("id,kg\n1,1.200\n")).endsWith(" 1|1.200");
        assertThat(read("id,kg\n2,\"1,5\"\n")).endsWith(" 2|1.5");
        assertThatThrownBy(() -> read("id,kg\n3,1.200\n")).hasMessageContaining("decimalSeparator");
    }

    @Test
    void aStrayPointDoesNotOverturnDecimalCommas() throws IOException {
        remembers = true;
        table = StructType.fromDDL("id int, kg double");
        read("id;kg\n1;0,5\n");
        assertThatThrownBy(() -> read("id;kg\n1;1.200\n2;2,5\n3;3.5\n")).hasMessageContaining("'1.200'");
    }

    @Test
    void escapesAndTrimmingChangeNothingElse() throws IOException {
        assertThat(read("a,b\n\"q\"\"r\0\",x\uFFFFy\n")).isEqualTo("a|b q\"r\0|x\uFFFFy");
        options.putAll(
                Map.of("ignoreTrailingWhiteSpace", "true", "escape", "\\", "emptyValue", "-", "nullValue", "NA"));
        assertThat(read("a,b\n  ,z \n\"\\\"\\\\\\x \",\"\"\nNA,\"NA\"\n")).isEqualTo("a|b null|z \"\\\\x |- null|null");
        options.put("lineSep", "\n");
        assertThat(read("a,b\nx\ry,z\n")).isEqualTo("a|b x\ry|z");
    }

    @Test
    void datesWithTwoKindsOfGapDoNotSettleEachOther() {
        assertThatThrownBy(() -> read("a\n25.03.2025\n03/04/2025\n")).hasMessageContaining("dateFormat");
    }

    private void assertSettled(String text, String cause, String option, String value, String rows) throws IOException {
        assertThatThrownBy(() -> read(text)).hasMessageContainingAll(cause, option);
        options.put(option, value);
        assertThat(read(text)).isEqualTo(rows);
        options.clear();
    }

    private String read(String text) throws IOException {
        return read(text.getBytes(UTF_8));
    }

    /** Reads as a traced load would, and leaves the form that the file has settled. */
    private String read(byte[] bytes) throws IOException {
        Map<String, String> lowered = new HashMap<>();
        options.forEach((key, value) -> lowered.put(key.toLowerCase(Locale.ROOT), value));
        Path path = Files.write(directory.resolve("a.csv"), bytes);
        TextFile file = new TextFile(
                new org.apache.hadoop.fs.Path(path.toUri()),
                HADOOP,
                TextFile.encodingIn(lowered).map(Charset::forName));
        Conversions conversions = new Conversions(
                "UTC", lowered.get("dateformat"), lowered.get("timestampformat"), true, Set.of(), false);
        Purpose purpose = query != null ? Purpose.QUERY : table.isEmpty() ? Purpose.NEW_TABLE : Purpose.NEW_COLUMNS;
        Expected expected = new Expected(
                new Typing(table, table.isEmpty()).withTrace(true),
                Objects.toString(query, ""),
                SpellingRules.of(lowered, conversions, purpose, false),
                form);
        CsvFormat format = new CsvFormat(lowered, expected, new StructType());
        var layout = format.layoutOf(file);
        var survey = layout.survey(Split.whole(file), Long.MAX_VALUE);
        SourceForm settled = form.after(survey.values());
        TextColumns spelt = new TextColumns(expected, List.of(FileSpellings.of(survey.values(), settled, true)));
        spelt.doubt().ifPresent(doubt -> {
            throw new IllegalArgumentException(doubt);
        });
        form = remembers ? SourceForm.in(settled.toProperties()) : form;
        TextFormat.Columns columns = format.columnsOf(Map.of("a.csv", survey.fields()), true);
        String[] names = columns.schema().fieldNames();
        StructType types = spelt.typed(columns.schema());
        Map<String, Conversion> respellings = spelt.respellingsOf(0, types);
        List<String> lines = new ArrayList<>(List.of(String.join("|", names)));
        try (TextFormat.Records records = layout.read(Split.whole(file), columns, Map.of())) {
            for (var item = records.next(); item != null; item = records.next()) {
                assertThat(item.fault()).isNull();
                List<String> values = new ArrayList<>();
                for (int index = 0; index < names.length; index++) {
                    UTF8String text = item.values().getUTF8String(index);
                    boolean isNull = text == null
                            || (text.numBytes() == 0
                                    && Kind.isSpelt(types.apply(index).dataType()));
                    values.add(
                            isNull
                                    ? "null"
                                    : respellings
                                            .getOrDefault(names[index], same -> same)
                                            .apply(text)
                                            .toString());
                }
                lines.add(String.join("|", values));
            }
        }
        return String.join(" ", lines);
    }
}

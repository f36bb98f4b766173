package dev.kiln.sources.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.kiln.error.ErrorCode;
import dev.kiln.error.KilnException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import java.nio.charset.CodingErrorAction;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.compress.archivers.zip.ZipArchiveInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.spark.sql.execution.datasources.CodecStreams;

/** A file of text: in UTF-8, or in what a byte-order mark or else the option {@code encoding} says. */
public record TextFile(Path path, Configuration hadoop, Optional<Charset> encoding) {
    /** Stands in decoded text for bytes that are not in the encoding. Unicode has no such character. */
    public static final String UNDECODED = "\uFFFF";

    private static final int SIGNATURE_BYTES = 4;

    /**
     * A file's text as UTF-8, which is not checked here if that is how it is stored.
     *
     * @param offset where in the file the bytes start, or -1 if they are not the file's own
     */
    public record Text(InputStream utf8, Charset storedAs, long offset) {
        public Reader reader() {
            return decoding(utf8, UTF_8);
        }

        /** Follows "The record", for one that cannot be decoded. */
        public String notDecoded() {
            return "is not " + storedAs + " text. If all the files have one encoding, name it in the option encoding,"
                    + " such as windows-1252, windows-1250 or UTF-16LE. Otherwise save this file as UTF-8.";
        }
    }

    /** The options' keys are in lower case. */
    public static Optional<String> encodingIn(Map<String, String> options) {
        return Optional.ofNullable(options.getOrDefault("encoding", options.get("charset")))
                .map(name -> {
                    try {
                        return Charset.forName(name).name();
                    } catch (IllegalArgumentException e) {
                        throw ErrorCode.INVALID_SOURCE.error(
                                "The option encoding cannot be '" + name
                                        + "'. Give a name such as UTF-8 or windows-1250.",
                                e);
                    }
                });
    }

    public Text open() throws IOException {
        InputStream stored = new BufferedInputStream(CodecStreams.createInputStream(hadoop, path));
        try {
            stored.mark(SIGNATURE_BYTES);
            byte[] start = stored.readNBytes(SIGNATURE_BYTES);
            stored.reset();
            if (ZipArchiveInputStream.matches(start, start.length)) {
                throw ErrorCode.BAD_INPUT.error("The file " + path + " is a zip archive or a workbook, and not text."
                        + " Unpack it, or save it as CSV.");
            }
            boolean gzipped = GzipCompressorInputStream.matches(start, start.length);
            return decode(
                    gzipped ? new GzipCompressorInputStream(stored, true) : stored,
                    gzipped || new CompressionCodecFactory(hadoop).getCodec(path) != null);
        } catch (IOException | RuntimeException e) {
            IOUtils.closeQuietly(stored);
            throw e;
        }
    }

    /** Only for a file whose {@link #open} gives its own bytes. */
    Text openAt(long offset) throws IOException {
        FSDataInputStream bytes = path.getFileSystem(hadoop).open(path);
        try {
            bytes.seek(offset);
            return new Text(bytes, UTF_8, offset);
        } catch (IOException e) {
            IOUtils.closeQuietly(bytes);
            throw e;
        }
    }

    KilnException unreadable(IOException cause) {
        return ErrorCode.SOURCE_FAILED.error(
                "The file " + path + " cannot be read: " + cause + ". If it is cut short, or is not compressed as its"
                        + " name says, copy it again or correct its name.",
                cause);
    }

    private Text decode(InputStream bytes, boolean wasCompressed) throws IOException {
        BOMInputStream unmarked = BOMInputStream.builder()
                .setInputStream(bytes)
                .setByteOrderMarks(
                        ByteOrderMark.UTF_8,
                        ByteOrderMark.UTF_16LE,
                        ByteOrderMark.UTF_16BE,
                        ByteOrderMark.UTF_32LE,
                        ByteOrderMark.UTF_32BE)
                .get();
        Optional<ByteOrderMark> mark = Optional.ofNullable(unmarked.getBOM());
        Charset charset = mark.map(found -> Charset.forName(found.getCharsetName()))
                .or(() -> encoding)
                .orElse(UTF_8);
        if (charset.equals(UTF_8)) {
            return new Text(
                    unmarked,
                    charset,
                    wasCompressed ? -1 : mark.map(ByteOrderMark::length).orElse(0));
        }
        return new Text(
                ReaderInputStream.builder()
                        .setReader(decoding(unmarked, charset))
                        .setCharset(UTF_8)
                        .get(),
                charset,
                -1);
    }

    /** A decoder that threw could not say on which line. */
    private static Reader decoding(InputStream bytes, Charset charset) {
        return new InputStreamReader(
                bytes,
                charset.newDecoder()
                        .onMalformedInput(CodingErrorAction.REPLACE)
                        .onUnmappableCharacter(CodingErrorAction.REPLACE)
                        .replaceWith(UNDECODED));
    }
}

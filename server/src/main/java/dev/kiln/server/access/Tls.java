package dev.kiln.server.access;

import dev.kiln.error.ErrorCode;
import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.KeyStoreException;
import java.util.Collections;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A server's key and certificate. */
public final class Tls {
    private Tls() {}

    /** Reads a PKCS #12 or JKS file. {@code passwordSource} says where the password is from, for the error. */
    public static SSLContext from(Path keyStore, String password, String passwordSource) {
        try {
            KeyStore store = KeyStore.getInstance(keyStore.toFile(), password.toCharArray());
            boolean hasKey = false;
            for (String alias : Collections.list(store.aliases())) {
                hasKey |= store.entryInstanceOf(alias, KeyStore.PrivateKeyEntry.class);
            }
            if (!hasKey) {
                throw new KeyStoreException("it has no private key");
            }
            KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
            keys.init(store, password.toCharArray());
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(keys.getKeyManagers(), null, null);
            return context;
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw ErrorCode.INVALID_ARGUMENT.error(
                    "Cannot use the key store " + keyStore + " (" + e.getMessage()
                            + "). Give a PKCS #12 file, with its password in "
                            + passwordSource + ". From PEM files, make one with:"
                            + " openssl pkcs12 -export -in cert.pem -inkey key.pem -out kiln.p12",
                    e);
        }
    }
}

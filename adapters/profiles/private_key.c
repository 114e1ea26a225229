#include "adapters/profiles/private_key.h"

#include "base/file.h"

#include <openssl/decoder.h>
#include <openssl/pem.h>
#include <string.h>

const char *base64_encode(Arena *arena, const char *text)
{
    unsigned char *encoded = ARENA_ARRAY(arena, unsigned char, strlen(text) * 2 + 5);
    EVP_EncodeBlock(encoded, (const unsigned char *)text, (int)strlen(text));
    return (const char *)encoded;
}

const char *base64_decode(Arena *arena, const char *text, size_t *length)
{
    unsigned char *bytes = ARENA_ARRAY(arena, unsigned char, strlen(text) + 1);
    int most = 0;
    int last = 0;
    EVP_ENCODE_CTX *decoder = EVP_ENCODE_CTX_new();
    EVP_DecodeInit(decoder);
    bool ok = EVP_DecodeUpdate(decoder, bytes, &most, (const unsigned char *)text, (int)strlen(text)) >= 0 &&
              EVP_DecodeFinal(decoder, bytes + most, &last) > 0;
    EVP_ENCODE_CTX_free(decoder);
    bytes[ok ? most + last : 0] = '\0';
    if (length) {
        *length = (size_t)most + (size_t)last;
    }
    return ok ? (const char *)bytes : NULL;
}

static EVP_PKEY *decode_key(const char *bytes, size_t length, const char *passphrase)
{
    EVP_PKEY *key = NULL;
    OSSL_DECODER_CTX *decoder = OSSL_DECODER_CTX_new_for_pkey(&key, NULL, NULL, NULL, EVP_PKEY_KEYPAIR, NULL, NULL);
    OSSL_DECODER_CTX_set_passphrase(decoder, (const unsigned char *)passphrase, strlen(passphrase));
    OSSL_DECODER_from_data(decoder, (const unsigned char **)&bytes, &length);
    OSSL_DECODER_CTX_free(decoder);
    return key;
}

bool private_key_read(Arena *arena, const char *path, const char *text, const char *passphrase, const char **out,
                      Error *err)
{
    if (path && !file_read(arena, path, &text, err)) {
        return false;
    }
    size_t length = strlen(text);
    const char *bytes = strstr(text, "-----BEGIN") ? text : base64_decode(arena, text, &length);
    EVP_PKEY *key = bytes ? decode_key(bytes, length, passphrase ? passphrase : "") : NULL;
    BIO *pem = BIO_new(BIO_s_mem());
    bool ok = key && PEM_write_bio_PrivateKey(pem, key, NULL, NULL, 0, NULL, NULL);
    char *written = NULL;
    length = (size_t)BIO_get_mem_data(pem, &written);
    *out = ok ? arena_strndup(arena, written, length) : NULL;
    BIO_free(pem);
    EVP_PKEY_free(key);
    if (!ok) {
        error_set(err, ERROR_INPUT, "cannot read the private key in %s", path ? path : "`private_key`");
        return error_hint(err, "Check `private_key_passphrase`, and that the key is PEM, or DER in base64.");
    }
    return true;
}

/* These only spell a connection. Nothing is opened, and no driver is loaded. */
#include "adapters/drivers/connection_string.h"
#include "adapters/profiles/private_key.h"
#include "adapters/warehouses/warehouse.h"
#include "base/file.h"
#include "base/secret.h"
#include "dbt/project/yaml.h"
#include "tests/support/projects.h"

#include <openssl/pem.h>
#include <stdlib.h>
#include <sys/stat.h>

#define SNOWFLAKE "type: snowflake, user: u, database: d, "
#define BIGQUERY "type: bigquery, database: p, schema: d, "
#define DATABRICKS "type: databricks, http_path: /sql/1, "
#define REDSHIFT "type: redshift, host: h, database: d, "
#define ENDPOINT "token_endpoint: {type: entra, request_url: 'https://idp.invalid/t', request_data: 'a=b'}"

static Error err;

static void set_up(void)
{
    enter_test_directory();
    setenv("ODBCSYSINI", test_directory(), 1);
    setenv("ADBC_DRIVER_PATH", test_directory(), 1);
    setenv("PATH", test_directory(), 1);
    unsetenv("VIRTUAL_ENV");
    unsetenv("CONDA_PREFIX");
}

TestSuite(profile_mapping, .init = set_up);

static bool map(const char *output, DbOptions *out)
{
    Yaml yaml;
    assert_ok(
        yaml_parse_mapping(test_arena(), "profiles.yml", arena_printf(test_arena(), "{%s}", output), &yaml, &err));
    return warehouse_connect(test_arena(), yaml.root, ".", out, &err);
}

static DbOptions options_of(const char *output)
{
    DbOptions options;
    assert_ok(map(output, &options));
    return options;
}

static const char *refusal_of(const char *output)
{
    cr_assert_not(map(output, &(DbOptions){0}), "%s", output);
    return error_and_hint(&err);
}

static const char *value_of(DbOptions options, const char *key)
{
    ConnectionString string = connection_string_read(test_arena(), options.url + strlen("adbc:"));
    const char *value = connection_string_value(&string, key);
    return value ? value : "(none)";
}

static const char *joined(Strings list)
{
    return strings_join(test_arena(), list, "\n");
}

static void install_adbc(const char *name)
{
    test_write(arena_printf(test_arena(), "%s.toml", name), "Driver.shared = '/opt/driver.so'\n");
}

static void expect_urls(const char *const cases[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        expect_holds(options_of(cases[i][0]).url, cases[i][1]);
    }
}

Test(profile_mapping, a_missing_driver_gives_the_next_step)
{
    expect_holds(refusal_of(SNOWFLAKE "account: a"),
                 "no driver for Snowflake is installed\nRun `pip install adbc-driver-snowflake`");
    expect_holds(refusal_of(DATABRICKS "host: h"), "BATCHPROOF_ODBC_DRIVER");
}

Test(profile_mapping, the_driver_is_the_chosen_one_then_adbc_then_a_registered_one)
{
    test_write("odbcinst.ini", "[Simba ODBC Driver for Google BigQuery 32-bit]\nDriver=a\n"
                               "[Simba ODBC Driver for Google BigQuery 64-bit]\nDriver=b\n"
                               "[Databricks ODBC Driver]\nDriver=c\n[Snowflake ODBC]\nDriver=d\n");
    expect_holds(options_of(BIGQUERY "method: oauth").url,
                 "odbc:Driver={Simba ODBC Driver for Google BigQuery 64-bit};");
    expect_holds(options_of(DATABRICKS "host: h").url, "odbc:Driver={Databricks ODBC Driver};");
    expect_holds(options_of(SNOWFLAKE "account: a").url, "odbc:Driver={Snowflake ODBC};");
    install_adbc("snowflake");
    expect_holds(options_of(SNOWFLAKE "account: a").url, "adbc:driver=snowflake;");
    expect_text(options_of(SNOWFLAKE "account: a").dialect, "snowflake");
    setenv("BATCHPROOF_ODBC_DRIVER", "/opt/driver.so", 1);
    expect_holds(options_of(SNOWFLAKE "account: a").url, "odbc:Driver=/opt/driver.so;");
}

Test(profile_mapping, each_sign_in_is_spelled_for_odbc)
{
    static const char *const CASES[][2] = {
        {SNOWFLAKE "account: x_1, password: 'a;b}', warehouse: w",
         "UID=u;PWD={a;b}}};Database=d;Warehouse=w;Server=x-1.snowflakecomputing.com;"},
        {SNOWFLAKE "account: a, private_key_path: /k.p8, private_key_passphrase: open",
         "Authenticator=SNOWFLAKE_JWT;PRIV_KEY_FILE=/k.p8;PRIV_KEY_FILE_PWD=open;"},
        {SNOWFLAKE "account: a, private_key: YWJj", "Authenticator=SNOWFLAKE_JWT;PRIV_KEY_BASE64=YWJj;"},
        {SNOWFLAKE "account: a, private_key: '---'", "PRIV_KEY_BASE64=LS0t;"},
        {SNOWFLAKE "account: a, authenticator: jwt, token: t1", "Authenticator=oauth;Token=t1;"},
        {SNOWFLAKE "account: a, authenticator: workload_identity, workload_identity_provider: AWS",
         "WORKLOAD_IDENTITY_PROVIDER=AWS;"},
        {SNOWFLAKE "account: a.eu, host: h, port: 8, proxy_host: p, proxy_port: 9",
         "Port=8;Server=h;Account=a;Proxy=p:9;"},
        {BIGQUERY "method: service-account, keyfile: /k.json, location: EU",
         "Catalog=p;DefaultDataset=d;KeyFilePath=/k.json;OAuthMechanism=0;EnableSession=1;SessionLocation=EU;"},
        {BIGQUERY "method: oauth, execution_project: payer", "Catalog=payer;OAuthMechanism=3;"},
        {BIGQUERY "method: oauth-secrets, refresh_token: r, client_id: i, client_secret: s",
         "RefreshToken=r;ClientId=i;ClientSecret=s;OAuthMechanism=1;"},
        {BIGQUERY "method: external-oauth-wif, workload_pool_provider_path: //pool, " ENDPOINT,
         "BYOID_AudienceUrl=//pool;"},
        {DATABRICKS "host: 'https://h/', token: dapi1", "Host=h;HTTPPath=/sql/1;Catalog=hive_metastore;"},
        {DATABRICKS "host: h, token: dapi1", "AuthMech=3;UID=token;PWD=dapi1;"},
        {DATABRICKS "host: h, session_properties: {timezone: Europe/Paris, databricks.catalog: c}",
         "Catalog=c;SSP_timezone=Europe/Paris;Port"},
        {DATABRICKS "host: h, auth_type: oauth", "AuthMech=11;Auth_Flow=2;"},
        {DATABRICKS "host: a.azuredatabricks.net, client_id: i, client_secret: dose1",
         "Auth_Flow=1;Auth_Client_ID=i;Auth_Client_Secret=dose1;"},
        {DATABRICKS "host: h, azure_client_id: i, azure_client_secret: s",
         "Auth_Client_ID=i;Auth_Client_Secret=s;Auth_Scope=2ff814a6"},
        {REDSHIFT "user: u, password: w", "Server=h;Database=d;UID=u;PWD=w;"},
        {REDSHIFT "method: iam, cluster_id: c, user: u, db_groups: [a, b], autocreate: true, access_key_id: i, "
                  "secret_access_key: s",
         "IAM=1;ClusterId=c;AutoCreate=1;DbGroups=a,b;DbUser=u;AccessKeyID=i;SecretAccessKey=s;"},
        {REDSHIFT "method: iam_role, cluster_id: c", "IAM=1;ClusterId=c;group_federation=1;"},
        {REDSHIFT "method: iam_role, is_serverless: true, serverless_work_group: w", "IAM=1;Workgroup=w;Serverless=1;"},
        {REDSHIFT "method: browser_identity_center, issuer_url: i, idc_region: r",
         "plugin_name=BrowserIdcAuthPlugin;issuer_url=i;idc_region=r;"},
        {REDSHIFT "method: oauth_token_identity_center, " ENDPOINT, "token_type=EXT_JWT;token={" CREDENTIAL_TEXT "};"},
    };
    setenv("BATCHPROOF_ODBC_DRIVER", "d", 1);
    expect_urls(CASES, COUNT_OF(CASES));
    expect_holds(joined(options_of(BIGQUERY "method: oauth, impersonate_service_account: r@p").setup),
                 "session_user()) = lower('r@p')");
    expect_holds(refusal_of(BIGQUERY "method: oauth-secrets, token: t"), "gcloud auth application-default login");
    expect_lacks(options_of(BIGQUERY "method: oauth").url, "EnableSession");
    expect_holds(refusal_of(BIGQUERY "method: other"), "Choose one of oauth, service-account,");
    expect_holds(refusal_of(REDSHIFT "method: oauth_token_identity_center"), "no `token_endpoint`");
}

Test(profile_mapping, each_sign_in_is_spelled_for_adbc)
{
    static const char *const CASES[][2] = {
        {SNOWFLAKE "account: x_1.eu-west-1, password: 'p@s/s', role: r",
         "uri={u:p%40s%2Fs@x-1.eu-west-1?loginTimeout=60};adbc.snowflake.sql.db=d;adbc.snowflake.sql.role=r;"},
        {SNOWFLAKE "account: a, host: h, protocol: http, proxy_host: p",
         "u:@h:443?account=a&protocol=http&proxyHost=p&"},
        {SNOWFLAKE "account: a, authenticator: 'https://o.okta.com'", "authenticator=https%3A%2F%2Fo.okta.com"},
        {SNOWFLAKE "account: a, authenticator: programmatic_access_token, token: t1",
         "authenticator=programmatic_access_token&token=t1"},
        {BIGQUERY "method: oauth, execution_project: payer, location: EU",
         "project_id=payer;adbc.bigquery.sql.location=EU;"},
        {BIGQUERY "method: oauth, priority: batch, timeout_seconds: 300",
         "query.priority=BATCH;statement.adbc.bigquery.sql.query.job_timeout=300000;"},
        {BIGQUERY "method: oauth, impersonate_service_account: r@p", "impersonate.target_principal=r@p;"},
        {BIGQUERY "method: service-account, keyfile: /k.json",
         "json_credential_file;bigquery.auth.credentials_type=service_account;adbc.bigquery.sql.auth_credentials=/"
         "k.json;"},
        {BIGQUERY "method: oauth-secrets, refresh_token: r, client_id: i, client_secret: s",
         "\"type\":\"authorized_user\",\"client_id\":\"i\""},
        {BIGQUERY "method: external-oauth-wif, workload_pool_provider_path: //pool, " ENDPOINT,
         "\"credential_source\":{\"file\":\"" CREDENTIAL_FILE},
    };
    install_adbc("snowflake");
    install_adbc("bigquery");
    expect_urls(CASES, COUNT_OF(CASES));
    expect_text(options_of(BIGQUERY "method: oauth, execution_project: payer").database, "p");
}

Test(profile_mapping, a_redshift_password_needs_no_driver)
{
    DbOptions options = options_of(REDSHIFT "user: u, password: w, role: r, query_group: etl");
    expect_text(options.url, "postgresql://?host=h&dbname=d&user=u&password=w&port=5439&sslmode=require");
    expect_text(joined(options.setup), "set role r\nset query_group to 'etl'");
}

Test(profile_mapping, only_a_sign_in_by_hand_keeps_to_one_connection)
{
    install_adbc("snowflake");
    DbOptions options = options_of(SNOWFLAKE "account: a, authenticator: externalbrowser");
    cr_expect(options.asks_user);
    expect_text(value_of(options, "adbc.snowflake.sql.client_option.store_temp_creds"), "true");
    cr_expect(options_of(SNOWFLAKE "account: a, authenticator: username_password_mfa").asks_user);
    cr_expect_not(options_of(SNOWFLAKE "account: a, password: w").asks_user);

    Db *db = NULL;
    assert_ok(db_open(test_arena(), &(DbOptions){.url = test_postgres(""), .asks_user = true}, &db, &err));
    cr_expect_null(db_open_spare(test_arena(), db));
}

Test(profile_mapping, a_field_is_applied_or_named)
{
    setenv("BATCHPROOF_ODBC_DRIVER", "d", 1);
    const char *notes =
        joined(options_of(BIGQUERY "method: oauth, priority: batch, reservation: r, new_in_dbt: 1, threads: 4, "
                                   "job_retries: 2, location: EU, maximum_bytes_billed: 5, quota_project: null")
                   .unapplied);
    expect_text(notes, "The profile's `priority` is not applied: this connection has no setting for it.\n"
                       "The profile's `reservation` is not applied: this connection has no setting for it.\n"
                       "The profile's `new_in_dbt` is not applied: this connection has no setting for it.");
    expect_holds(joined(options_of(SNOWFLAKE "account: a, query_tag: t").unapplied), "`query_tag` is not applied");
    expect_holds(joined(options_of(DATABRICKS "host: h, compute: {big: {http_path: /2}}").unapplied),
                 "`compute` is not applied");
    cr_expect_eq(
        options_of("type: postgres, host: h, database: d, user: u, keepalives_idle: 0, retries: 1").unapplied.count, 0);
}

static const char *pem_of(EVP_PKEY *key, const char *passphrase)
{
    BIO *memory = BIO_new(BIO_s_mem());
    PEM_write_bio_PKCS8PrivateKey(memory, key, passphrase ? EVP_aes_256_cbc() : NULL, NULL, 0, NULL,
                                  (void *)passphrase);
    char *bytes = NULL;
    size_t length = (size_t)BIO_get_mem_data(memory, &bytes);
    const char *pem = arena_strndup(test_arena(), bytes, length);
    BIO_free(memory);
    return pem;
}

/* What stands between its first and last lines is its DER in base64. */
static const char *body_of(const char *pem)
{
    const char *start = strchr(pem, '\n') + 1;
    return text_replace(test_arena(), arena_strndup(test_arena(), start, (size_t)(strstr(start, "-----") - start)),
                        "\n", "");
}

Test(profile_mapping, a_private_key_is_read_in_each_of_its_forms)
{
    Arena *arena = test_arena();
    EVP_PKEY *key = EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)1024);
    const char *plain = pem_of(key, NULL);
    const char *locked = pem_of(key, "sesame");
    EVP_PKEY_free(key);
    test_write("saved.p8", arena_printf(arena, "\xEF\xBB\xBF%s", text_replace(arena, locked, "\n", "\r\n")));
    const char *forms[] = {
        arena_printf(arena, "private_key: %s", body_of(plain)),
        arena_printf(arena, "private_key: %s, private_key_passphrase: sesame", body_of(locked)),
        arena_printf(arena, "private_key: \"%s\"", text_replace(arena, plain, "\n", "\\n")),
        "private_key_path: saved.p8, private_key_passphrase: sesame",
    };
    install_adbc("snowflake");
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        DbOptions options = options_of(arena_printf(arena, SNOWFLAKE "account: a, %s", forms[i]));
        expect_text(value_of(options, "adbc.snowflake.sql.client_option.jwt_private_key_pkcs8_value"), plain);
        expect_holds(value_of(options, "uri"), "authenticator=SNOWFLAKE_JWT");
    }
    expect_holds(refusal_of(SNOWFLAKE "account: a, private_key_path: saved.p8"), "Check `private_key_passphrase`");
}

/* A stand-in for curl, which keeps the settings that it is given. */
static void fake_curl(const char *answer)
{
    chmod(test_write("curl", arena_printf(test_arena(), "#!/bin/sh\n/bin/cat >asked\necho '%s'\n", answer)), 0700);
}

static const char *filled_url(DbOptions options)
{
    const char *url = NULL;
    assert_ok(credential_fill(test_arena(), &options.credential, options.url, &url, &err));
    return url;
}

Test(profile_mapping, a_refresh_token_is_exchanged_on_connecting)
{
    setenv("BATCHPROOF_ODBC_DRIVER", "d", 1);
    DbOptions options = options_of(
        SNOWFLAKE "account: a, authenticator: oauth, oauth_client_id: id, oauth_client_secret: sec, token: r/1");
    fake_curl("{\"access_token\": \"fresh-t0ken\"}");
    expect_holds(filled_url(options), "Authenticator=oauth;Token={fresh-t0ken};");
    expect_holds(test_read("asked"), "url \"https://a.snowflakecomputing.com/oauth/token-request\"");
    expect_holds(test_read("asked"), "grant_type=refresh_token&refresh_token=r%2F1&");
    expect_holds(test_read("asked"), "Authorization: Basic aWQ6c2Vj");
    expect_text(secret_scrub(test_arena(), "fresh-t0ken"), SECRET_MASK);

    const char *url = NULL;
    fake_curl("{\"error\": \"invalid_grant\"}");
    cr_assert_not(credential_fill(test_arena(), &options.credential, options.url, &url, &err));
    expect_holds(err.message,
                 "cannot get an access token from https://a.snowflakecomputing.com/oauth/token-request: invalid_grant");

    setenv("DATABRICKS_OIDC_TOKEN", "from-ci", 1);
    fake_curl("{\"access_token\": \"exchanged\"}");
    expect_holds(filled_url(options_of(DATABRICKS "host: h, auth_type: env-oidc")),
                 "Auth_Flow=0;Auth_AccessToken={exchanged};");
    expect_holds(test_read("asked"), "&subject_token=from-ci&");
}

Test(profile_mapping, an_inline_key_reaches_a_driver_that_wants_a_file)
{
    setenv("BATCHPROOF_ODBC_DRIVER", "d", 1);
    const char *encoded = base64_encode(test_arena(), "{\"private_key\": \"a\\\\nb\"}");
    const char *forms[] = {"{private_key: 'a\\nb'}", encoded};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        DbOptions options =
            options_of(arena_printf(test_arena(), BIGQUERY "method: service-account-json, keyfile_json: %s", forms[i]));
        options.url = filled_url(options);
        expect_text(test_read(value_of(options, "KeyFilePath")),
                    "{\"private_key\":\"a\\nb\",\"type\":\"service_account\"}");
    }
}

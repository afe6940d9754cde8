"""Django's and Celery's settings, from the environment. docs/operating.md lists the variables."""

import os
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url

from readerstudy.config.home import open_home, secret

HOME = open_home()
_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the templates and the built bundle inside the package; a checkout has them beside it.
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent

SECRET_KEY = secret(HOME, "secret_key")
PSEUDONYM_KEY = secret(HOME, "pseudonym_key")

PUBLIC_URL = os.environ.get("READERSTUDY_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^health/$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.forms",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "readerstudy.config",
    "readerstudy.apps.accounts",
    "readerstudy.apps.audit",
    "readerstudy.apps.jobs",
    "readerstudy.apps.cases",
    "readerstudy.apps.truth",
    "readerstudy.apps.intake",
    "readerstudy.apps.predictions",
    "readerstudy.apps.studies",
    "readerstudy.apps.reading",
    "readerstudy.apps.analysis",
    "readerstudy.apps.protocol",
    "readerstudy.apps.conduct",
    "readerstudy.apps.erasure",
    "readerstudy.apps.workstation",
    "readerstudy.apps.drawing",
    "readerstudy.apps.backups",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "readerstudy.config.headers.protective_headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "readerstudy.apps.accounts.idling.renew_sign_in",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
# The threads of one process share a core, so with one a large export would slow every reader.
WEB_PROCESSES = int(os.environ.get("READERSTUDY_WEB_PROCESSES") or 2)
ROOT_URLCONF = "readerstudy.config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.static"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
FORM_RENDERER = "readerstudy.config.forms.Renderer"
STATIC_URL = "/static/"
STATIC_ROOT = _ASSETS / "static" / "dist"

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if _database_url := os.environ.get("READERSTUDY_DATABASE_URL"):
    DATABASES = {"default": dj_database_url.parse(_database_url, conn_max_age=60, conn_health_checks=True)}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": str(HOME / "readerstudy.sqlite3"),
            "CONN_MAX_AGE": None,
            "OPTIONS": {
                # A deferred transaction that turns to writing fails at once instead of waiting its turn.
                "transaction_mode": "IMMEDIATE",
                "timeout": 20,
                "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
            },
        }
    }

BUCKET = os.environ.get("READERSTUDY_BUCKET", "")
STORAGES: dict[str, dict[str, object]] = {
    alias: {
        "BACKEND": "readerstudy.config.bucket.BucketStorage",
        "OPTIONS": {"bucket_name": BUCKET, "location": folder},
    }
    if BUCKET
    else {"BACKEND": "readerstudy.config.storage.DurableStorage", "OPTIONS": {"location": HOME / folder}}
    for alias, folder in (("default", "files"), ("quarantine", "quarantine"))
}
STORAGES["staticfiles"] = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
# Uploads still hold identifiers, so they touch no folder but this one.
QUARANTINE = HOME / "quarantine"
FILE_UPLOAD_TEMP_DIR = str(QUARANTINE)
FILE_UPLOAD_HANDLERS = ["readerstudy.apps.intake.quarantine.NamelessUploadHandler"]
FILE_UPLOAD_PERMISSIONS = 0o600
DATA_UPLOAD_MAX_NUMBER_FILES = 1_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 50_000

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["readerstudy.apps.accounts.lookups.Backend"]
SESSION_ENGINE = "readerstudy.apps.accounts.lookups"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.NumericPasswordValidator"},
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "account_login"
LOGIN_REDIRECT_URL = "home"
SESSION_COOKIE_AGE = round(60 * float(os.environ.get("READERSTUDY_IDLE_MINUTES") or 30))
SESSION_EXPIRE_AT_BROWSER_CLOSE = True
ACCOUNT_SESSION_REMEMBER = False
ACCOUNT_ADAPTER = "readerstudy.apps.accounts.adapters.AccountAdapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_REAUTHENTICATION_REQUIRED = True
ACCOUNT_REAUTHENTICATION_METHODS = ["password", "mfa"]
LOCK_OUT_MINUTES = 15
# By account and not by address, which a hospital's readers share and a proxy hides.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": f"5/{LOCK_OUT_MINUTES}m/key"}
# It counts those failures, so a restart must not empty it, nor a flood of other names push one out.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
MFA_SUPPORTED_TYPES = ["totp"]
MFA_TOTP_ISSUER = "ReaderStudy"
# A phone's clock may be half a minute out.
MFA_TOTP_TOLERANCE = 1

OIDC_ISSUER = os.environ.get("READERSTUDY_OIDC_ISSUER", "")
OIDC_NAME = os.environ.get("READERSTUDY_OIDC_NAME") or "your institution"
SOCIALACCOUNT_ADAPTER = "readerstudy.apps.accounts.adapters.InstitutionAdapter"
if OIDC_ISSUER:
    INSTALLED_APPS.append("allauth.socialaccount.providers.openid_connect")
    _provider = {
        "provider_id": "institution",
        "name": OIDC_NAME,
        "client_id": os.environ.get("READERSTUDY_OIDC_CLIENT_ID", ""),
        "secret": os.environ.get("READERSTUDY_OIDC_CLIENT_SECRET", ""),
        "settings": {"server_url": OIDC_ISSUER, "oauth_pkce_enabled": True, "scope": ["openid"]},
    }
    SOCIALACCOUNT_PROVIDERS = {"openid_connect": {"APPS": [_provider]}}
# A message may carry a one-time link, which does not belong in a cookie.
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"

LANGUAGE_CODE = "en-gb"
TIME_ZONE = os.environ.get("READERSTUDY_TIME_ZONE", "UTC")
USE_I18N = False

EMAIL_HOST = os.environ.get("READERSTUDY_MAIL_HOST", "")
EMAIL_PORT = int(os.environ.get("READERSTUDY_MAIL_PORT", "587"))
EMAIL_HOST_USER = os.environ.get("READERSTUDY_MAIL_USER", "")
EMAIL_HOST_PASSWORD = os.environ.get("READERSTUDY_MAIL_PASSWORD", "")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and EMAIL_HOST not in ("localhost", "127.0.0.1")
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = os.environ.get("READERSTUDY_MAIL_FROM", EMAIL_HOST_USER)

# By name, so that Celery is loaded only when a job is sent.
CELERY_APP = "readerstudy.config.celery.app"
CELERY_BROKER_URL = os.environ.get("READERSTUDY_BROKER_URL") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
CELERY_BROKER_CONNECTION_RETRY_ON_STARTUP = True
CELERY_TASK_IGNORE_RESULT = True
# A busy worker would otherwise hold back jobs that an idle one could take. Only Redis has the switch.
CELERY_WORKER_DISABLE_PREFETCH = CELERY_BROKER_URL.startswith("redis")
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
JOB_LEASE_S = float(os.environ.get("READERSTUDY_JOB_LEASE_S") or 30)

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    # A warning of this logger prints the address, which may be a one-time link.
    "loggers": {"django.request": {"level": "ERROR"}},
}

import gc
import ipaddress
import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url

from modeling.learners.names import DEFAULT_ENCODER
from policyhub.core.errors import Refusal
from policyhub.site.home import prepare_home, secret_key

# Imports and reports make millions of objects and hardly a cycle, and Python would search them over and over.
gc.set_threshold(20_000)

PACKAGE = Path(__file__).resolve().parent.parent
HOME = prepare_home()
SECRET_KEY = secret_key(HOME)
DEBUG = False
LOOPBACK_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS = LOOPBACK_HOSTS

# Where people reach the site, if that is a proxy's address. Links are built from it.
SITE_URL = os.environ.get("POLICYHUB_URL", "").strip().rstrip("/")
if SITE_URL:
    _address = urlsplit(SITE_URL)
    if _address.scheme not in ("http", "https") or not _address.hostname or _address.path:
        raise Refusal("POLICYHUB_URL is an address with no path, such as https://policy.example.org")
    ALLOWED_HOSTS, CSRF_TRUSTED_ORIGINS = [*LOOPBACK_HOSTS, _address.hostname], [SITE_URL.lower()]
    if _address.scheme == "https":
        SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_HSTS_SECONDS = 365 * 24 * 3600
# HSTS for subdomains, and its preloading, are for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "rest_framework",
    "policyhub.core",
    "annotation.corpus",
    "annotation.codebooks",
    "annotation.coding",
    "annotation.review",
    "annotation.agreement",
    "annotation.editor",
    "annotation.teamwork",
    "annotation.harvest",
    "modeling",
    "analytics",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "policyhub.core.middleware.private_pages",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "policyhub.core.middleware.MachineFaults",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

ROOT_URLCONF = "policyhub.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # The wheel holds the templates inside the package; a checkout, beside it.
        "DIRS": [PACKAGE / "templates" if (PACKAGE / "templates").is_dir() else PACKAGE.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.i18n", "django.templatetags.static"],
        },
    }
]

DATABASES = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": HOME / "policyhub.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # FULL: an acknowledged answer is on disk. IMMEDIATE: writers queue instead of failing.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }
}
if os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dict(dj_database_url.config(conn_max_age=600, conn_health_checks=True))}
    os.environ.setdefault("PGCONNECT_TIMEOUT", "5")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "core.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ["UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword"]
]
PASSWORD_BACKEND = "policyhub.core.sessions.PasswordBackend"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", PASSWORD_BACKEND]
# By name and address together, so that nobody elsewhere can lock a colleague out.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT, AXES_COOLOFF_TIME = 10, timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False
AXES_LOCKOUT_TEMPLATE = "core/locked_out.html"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
LOGOUT_REDIRECT_URL = "sign-in"
PASSWORD_RESET_TIMEOUT = 7 * 24 * 3600  # how long an invitation lasts
SESSION_ENGINE = "policyhub.core.sessions"
# Cookies ignore ports, so the default names would clash with other Django sites on localhost.
SESSION_COOKIE_NAME = "policyhub_session"
CSRF_COOKIE_NAME = "policyhub_csrf"
CSRF_FAILURE_VIEW = "policyhub.core.views.accounts.stale_form"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["rest_framework.authentication.SessionAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "EXCEPTION_HANDLER": "policyhub.core.api.handle_exception",
    "DEFAULT_SCHEMA_CLASS": "rest_framework.schemas.inspectors.ViewInspector",  # see `api.describing`
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "PolicyHub",
    "VERSION": "1",
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "COMPONENT_SPLIT_PATCH": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],  # choices stay where they are used
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [PACKAGE / "locale"]
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
# Served straight from the apps, so that an installation needs no collecting step.
WHITENOISE_USE_FINDERS = True
MEDIA_ROOT = HOME / "originals"
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

# Harvesting reaches public addresses only, and those in these networks.
HARVEST_ALLOWED_NETWORKS = [
    ipaddress.ip_network(network, strict=False)
    for network in os.environ.get("POLICYHUB_HARVEST_ALLOW", "").replace(",", " ").split()
]
HARVEST_DELAY = float(os.environ.get("POLICYHUB_HARVEST_DELAY", 1))  # seconds between requests to a host

# For codebooks that name none of their own: a name on the hub, a folder, or "none".
ENCODER = os.environ.get("POLICYHUB_ENCODER") or DEFAULT_ENCODER

# The language model of the `llm` recipe. With no address, no text leaves the server.
LLM_URL, LLM_MODEL, LLM_KEY = (
    os.environ.get(f"POLICYHUB_LLM_{name}", "").strip() for name in ("URL", "MODEL", "KEY")
)
LLM_MAX_REQUESTS = int(os.environ.get("POLICYHUB_LLM_MAX_REQUESTS") or 20_000)  # of one run

CELERY_BROKER_URL = "filesystem://localhost//"
CELERY_BROKER_TRANSPORT = "policyhub.core.jobs.transport:Transport"
CELERY_BROKER_TRANSPORT_OPTIONS = {
    "data_folder_in": str(HOME / "broker"),
    "data_folder_out": str(HOME / "broker"),
    "control_folder": str(HOME / "broker" / "control"),
    "polling_interval": 0.2,
}
if REDIS_URL := os.environ.get("REDIS_URL", ""):
    CELERY_BROKER_URL, CELERY_BROKER_TRANSPORT = REDIS_URL, ""
    # A busy worker holds back no second job. Redis hands a long task out again after its visibility timeout,
    # which does no harm: only one can claim the job.
    CELERY_TASK_ACKS_LATE, CELERY_WORKER_PREFETCH_MULTIPLIER = True, 1
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 10, "max_retries": 0}
    CELERY_BROKER_CONNECTION_MAX_RETRIES = None
# After so long with no sign of life, a job is sent again.
JOB_STALE_SECONDS = float(os.environ.get("POLICYHUB_JOB_STALE_SECONDS") or 60)
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {
            "class": "policyhub.core.logs.Discreet",
            "format": "%(asctime)s %(levelname)s %(name)s: %(message)s",
        }
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": os.environ.get("POLICYHUB_LOG_LEVEL", "ERROR").upper()},
    # Django's own level would log each 404.
    "loggers": {"django": {"level": "ERROR"}},
}

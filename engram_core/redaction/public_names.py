"""Knows names that have a digit, as passwords do, but that anyone may know: standards and versions."""

from engram_core.redaction.regexes import matches

# As a standard writes its own name: ERC-20, HTTP/1.1, SCRAM-SHA-256, AES-256-GCM.
_STANDARD = (
    r"(?:[A-Z]{2,6}-)?(?:SHA3?|AES|RSA|UTF|TLS|HTTPS?|RFC|ISO|FIPS|PKCS|[BET]RC|BEP|[BE]IP)"
    r"[-/]\d{1,4}(?:\.\d)?(?:-[A-Z]{2,4})?|[Bb]ase(?:32|58|64)"
)
# Names that are also favourite passwords, such as Phoenix, Falcon and Ruby, are left out on purpose.
_PRODUCTS = (
    "material|bootstrap|tailwind|chakra|mui|antd|fontawesome|angular|react|vue|svelte|next|nuxt|jquery|ionic"
    "|electron|flutter|compose|swiftui|winui|qt|gtk|webpack|vite|babel|eslint|typescript|css|html|jinja"
    "|django|flask|rails|laravel|symfony|springboot|hibernate|dotnet|pydantic|sqlalchemy|junit|kotlin|jdk"
    "|office|microsoft|windows|android|macos|safari|chrome|firefox|pixel|debian|fedora|rhel|centos|xcode"
    "|keycloak|keepass|bitwarden|lastpass|nextauth|recaptcha|grafana|kafka|nginx|apache|openssh|openssl"
    "|mongodb|mariadb|route|gpt|llama|gemini|claude|directx|opengl|webgl|web|unicode|esp|stm"
)
_PARTS_OF_A_SERIES = "phase|step|stage|sprint|level|tier|part|round|heading|option|version|error|http|page"
_VERSION = r"[-/]?v?(?:\d\d?(?:\.\d{1,2}){0,2}[a-z]?|365)"
_KNOWN_NAME = (
    rf"(?i:(?:{_PRODUCTS}|{_PARTS_OF_A_SERIES})(?:\.?js)?{_VERSION})(?:'s|[A-Z][a-z]{{2,12}})?"
    r"|(?i:error|status)[45]\d\d"
)
# One name with a short number: Material3, gRPC-Web2, Llama-3.1. Some passwords look the same.
_NAME_WITH_A_VERSION = rf"[A-Za-z]{{2,16}}(?:-[A-Za-z]{{2,8}})?{_VERSION}"
_DESIGN_WORDS = (
    "colou?r|brand|primary|secondary|neutral|accent|surface|text|bg|border|gr[ae]y|slate|red|green|blue"
    "|spac(?:e|ing)|radius|font|size|weight|shadow"
)
# What is called a token or a key and is no credential.
_OTHER_KIND_OF_TOKEN = (
    r"[A-Z][A-Z\d]{1,2}-\d{1,4}|[A-Z]{1,3}_[A-Z]{3,12}\d?|[A-Z]{4,}\(\w*\)?"  # a ticket's, or a lexer's
    r"|0x[\da-fA-F]{1,8}|[a-z]{1,2}\d{2,3}k_[a-z]+"  # a number, or a tokenizer
    rf"|(?:--|\$)?(?:(?:{_DESIGN_WORDS})[.-]){{1,3}}(?:\d\d?|[1-9][05]0)"  # a design's: gray-500
    r"|#[\da-fA-F]{6}|\d{1,3}(?:_\d{3})+"  # a colour, or an amount
    r"|_{1,2}(?:[a-z]{3,}+_{0,2}+)++|\d(?:\.\d{1,6}){4,}"  # an attribute's name, or an OID
    r"|X(?:-[A-Z][A-Za-z]+)+"  # a header's name
    r"|(?:[a-z]{2,}\.)+[a-z]{2,}/[a-z]+(?:[A-Z-][a-z]+)*"  # a label's: example.com/logLevel
)


def is_standard(value: str) -> bool:
    """Returns whether it names a standard so exactly that it is no password, wherever it stands."""
    return matches(_STANDARD, value)


def is_known_name(value: str) -> bool:
    """Returns whether it is a product's version or one of a series, such as Angular17 or Phase2."""
    return matches(_KNOWN_NAME, value)


def may_be_a_version(value: str) -> bool:
    """Returns whether it has the form of a product's version. Only its sentence can tell whether it is."""
    return matches(_NAME_WITH_A_VERSION, value)


def is_no_credential(value: str) -> bool:
    """Returns whether it is a name that follows "token" or "key" more often than a credential does."""
    return is_known_name(value) or matches(_OTHER_KIND_OF_TOKEN, value)

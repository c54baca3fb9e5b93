"""Knows the ordinary words that stand where a secret might: grammar, descriptions and names in code.

Favourite passwords such as "admin", "root", "postgres" and "changeme" are left out on purpose.
"""

from engram_core.redaction.regexes import compiled, matches


def _word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


FUNCTION_WORDS = _word_set(
    """a an the is are was were be been being to in on at of for by as or and but if so not no it its we you
    i via using every too still always never only also just then that this these those your their our what
    when where which who how why from with without must should does will would can cannot could may might has
    have had now please because after before there here again over into than sorry any each both some all
    per least most more less see ask use don't doesn't isn't can't won't it's
    de del la le el los las les du des un una une um uma que no não ne pas en em est es é è di il
    der die das ist nicht muss ein eine und oder mit für het een niet"""
)
# What is said of a secret, where the ending of the word does not give that away.
_DESCRIPTIONS = _word_set(
    """wrong correct incorrect valid invalid empty blank weak strong short long plain plaintext clear
    cleartext same fine right good bad okay sent shown kept read write reset hidden given taken known unknown
    gone lost stolen broken chosen written forgotten built held left set unset part safe unsafe secure
    insecure unique random simple complex easy hard stale old new null none nothing something anything
    whatever somewhere elsewhere already about under above below inside outside behind within between either
    neither often longer shorter weaker stronger enough rather quite almost even very much exact different
    present absent current default optional mandatory temporary necessary sensitive insensitive private
    public lowercase uppercase numeric alphanumeric minimum maximum min max pending ready done due fail
    failure success error skip todo tbd unchanged omit low medium high auto manual ok off true false yes
    obsolete important critical crucial expires expire needs contain include keep leave prompts eight twelve
    ascii unicode n/a contains matches works fails lives comes goes mismatch overkill irrelevant mine yours
    falsch leer kurz lang korrekt geheim sicher unsicher schwach faux vide court faible requis vacía corta
    débil segura fraca curta vazia errata vuota debole leeg fout onjuist valor valore nombre
    usar mindestens mínimo minimo не нет"""
)
# What programs and their settings are named with.
_TERMS = _word_set(
    """password passwd pass pwd pw passphrase secret secrets token tokens key keys api auth credential
    credentials creds login session cookie bearer access refresh client server user users username email
    account name id hash hashed salt digest cipher encrypted encoded decoded raw value val input output field
    form label text string str char chars varchar byte bytes buffer int integer number bool boolean object any
    type types array list map option opts options config cfg conf settings env environment var variable
    param params arg args argv data body payload request req response res result header headers query ctx
    context state props self this store storage vault keyring keychain manager provider service handler
    helper util utils factory builder encoder validator validation policy rule rules check verify validate
    confirm confirmation get fetch load parse generate create update delete change rotate rotation prompt
    encrypt decrypt encode decode bcrypt scrypt argon crypto test tests spec mock fixture example sample
    placeholder dummy db database sql redis cache queue worker job task app web site page view model schema
    table column row index file files path dir url uri host port node pod cluster region east west north
    south central prod production staging stage dev local remote main replica backup build release version
    branch feature fix bug issue ticket step line length size count limit timeout expiry time date flag mode
    method function class module package script command log event message status code tmp temp next prev
    first last stored saved entered provided given ref source target support strength hint flow link
    character characters digit digits letter letters symbol symbols vec todo csrf
    obrigatória obligatoria obligatoire erforderlich обязательно
    mot passe passwort kennwort contraseña senha wachtwoord hasło lösenord пароль
    python java ubuntu debian windows linux chrome firefox safari android ios macos"""
)
_ORDINARY_WORDS = FUNCTION_WORDS | _DESCRIPTIONS | _TERMS

# The endings of participles, adverbs, adjectives and abstract nouns.
_DESCRIBING_WORD = (
    r"\w{2,}(?:ed|ing|ly|[ai]ble|[st]ive|[ao]tory|ous|less|ful|ical|[ts]ion|ment|ness|[ei]ndent|specific|ntial)"
    r"|\w{2,}(?:[aií]d[oa]|[aiu]t[oa]|ct[oa]|ret[oa]|[oóa]ri[oa]|[oa]ire|[ií]vel|al|ente|ée?|ect)"  # Romance
    r"|\w{3,}(?:lich|ig|iert|licht)|(?:ab|an|un|zurück)?(?:ge|ver)\w{3,}(?:en|t|d)"  # German and Dutch
    r"|\w{3,}(?:ельно|[ыи]й|[ае]н|ся|ует|ar)"  # Russian, and Spanish verbs
)
# A word of a name such as userID, API_KEY or eu-west.
_WORD_OF_A_NAME = r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+"
# A term with a digit: an algorithm, an encoding, a protocol, a processor or a version.
TERM_WITH_A_DIGIT = (
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?i:"
    r"(?:argon|base|sha|md|pbkdf|utf|oauth|aes|rsa|[herp]s|ed|ecdsa|curve|secp|chacha|poly|blake|crc|pkcs"
    r"|tls|ssl|tlsv|http|ipv|ntlmv|wpa|fido|saml|rfc|iso|cve|cwe|fips|soc|u?int|float|arm|amd|aarch"
    r"|[bet]rc|bep|[be]ip|xchacha|kyber|bcrypt|webauthn|oidc|kerberos|ikev|socks(?=[45](?!\d))|openapi|dss"
    r"|sp(?=800)|https?/|direct3d"
    r"|latin|log(?=4j)|auth(?=0)|x(?=509|86|64|25519)"
    r"|(?:[sv]|ec|win|python|php|java|node|ios|iphone|mysql|postgres|sqlite|psycopg|boto)(?=\d\d?(?!\d)))"
    r"[-#]?\d{1,5}(?:[._-]\d{1,5})*(?:(?:id|url|mb4|[a-z]\d?)(?![a-z]))?"
    r"|2fa|[ekb]\d[esbc](?![a-z])|[ila]1\d[ny]|1password)(?![\da-z])"
)


def words_of(name: str) -> list[str]:
    """Returns the words of a name in lower case: "user" and "id" for `userID`."""
    return [word.lower() for word in compiled(_WORD_OF_A_NAME).findall(name)]


def is_ordinary(word: str) -> bool:
    """Returns whether the word is one of those listed here."""
    return word.lower() in _ORDINARY_WORDS


def describes(word: str) -> bool:
    """Returns whether the word is listed here, or ends as "hashed", "unusable" and "cifrada" do."""
    return is_ordinary(word) or matches(_DESCRIBING_WORD, word.lower())

"""The words and compounds that name an audience."""

import re
from functools import lru_cache

from app.model.taxonomy.audience import (
    ADULTS,
    BIRDS,
    BOYS,
    CATS,
    CHILDREN,
    DOGS,
    GIRLS,
    MEN,
    RODENTS,
    WOMEN,
)

# For each audience: the words that name it anywhere, and those that a title may also use for a
# motif or a story, as in "Little Women".
_WORDS = {
    MEN: (
        r"(gentle)?mens(wear)?|gents|herren(?!haus|los)\w*|heren\w*|mesk(i|a|ie)|masculin[oa]s?|"
        r"miesten|herre?(sko|jak|jack|klad|toj|klaer|buks|byx|troj|skjort|ur|klock|parf)\w*",
        r"men|male|manner|hommes?|hombres?|caballeros?|uomo|mannen|mezczyzn\w?|home[mn]s?|herre?r?|"
        r"miehet",
    ),
    WOMEN: (
        r"wom[ae]ns(wear)?|ladieswear|damen\w*|dames\w*|damsk(i|a|ie)|feminin[oa]s?|femenin[oa]s?|"
        r"naisten|dame?(sko|jak|jack|klad|toj|klaer|buks|byx|troj|skjort|ur|klock|parf)\w*",
        r"women|ladies|female|frauen|femmes?|mujer(es)?|senoras?|donna|vrouwen|kobiet[ay]?|"
        r"mulher(es)?|senhoras?|dam|damer?|naiset",
    ),
    BOYS: (
        r"jungen\w+|jongens\w*|chlopiec[ya]|chlopiece|poikien",
        r"boys|jungen|jungs|garcons?|nino|ragazzo|chlopc(a|ow)|meninos?|pojk(e|ar)|drenge?|gutter?",
    ),
    GIRLS: (
        r"ma(e)?dchen\w+|meisjes\w*|dziewczec[yae]|tyttojen",
        r"girls|ma(e)?dchen|filles?|ninas?|bambina|ragazza|dziewczyn(ki|ek)|meninas?|flick(a|or)|"
        r"piger?|jenter?",
    ),
    CHILDREN: (
        r"childrens|kids(wear)?|toddlers?|kinder(?!garten|en$)\w{3,}|dzieciec[yae]|infantil|lasten|"
        r"baby(wear|kleid|kled|body|schuh|mutze)\w*|(barne?|borne)(sko|jak|jack|klad|toj|klaer)\w*",
        r"children|child|baby|babys|babies|infants?|newborn|kinder(en|n)?|enfants?|bebes?|ninos|"
        r"bambin[io]|dzieci|criancas?|lapset|born",
    ),
    ADULTS: (r"unisex[eo]?|uniseks|unissex[o]?", r"mixte"),
    DOGS: (
        r"dogs?|pupp(y|ies)|hund(?!r|ert)\w*|welpen\w*|chiens?|chiots?|perros?|can[ei]|hond|"
        r"honden\w*|ps(y|a|ow)|pies|cao|caes|koir\w+",
        "",
    ),
    CATS: (
        r"cats?|kittens?|katze\w*|chats?|chatons?|gat(o|os|to|ti)|kat|katt(er|en|e)?|"
        r"katte?n?(voer|bak|mat|mad|foder|sand|grus|le|spe|snack)\w*|kot(y|a|ow)?|kiss(a|at|an\w*)",
        "",
    ),
    BIRDS: (r"birds?|parrots?|vogel(s|futter|voer)?|oiseaux?|pajaros?|uccelli|ptak(i|ow)", ""),
    RODENTS: (
        r"rodents?|hamsters?|nager\w*|rongeurs?|roedores|roditori|knaagdier\w*|gryzon\w+",
        "",
    ),
}
_PATTERNS = [
    (audience, is_sure, re.compile(pattern))
    for audience, patterns in _WORDS.items()
    for is_sure, pattern in zip((True, False), patterns, strict=True)
]
FALSE_FRIENDS = re.compile(
    r"\b((hot|corn|chili) dogs?|cats? eyes?|kitten heels?|kit kat|hush puppies|donna karan|"
    r"(notre|our) dames?|ladies (night|fingers?)|kinder (bueno|surprise|joy|country|scho|cho|rie)\w*|"
    r"kinderschokolade|(sour patch|spy) kids|nina ricci|el nino|des garcons|pies|"
    r"baby (blue|pink|doll|spinach|carrots?|corn|lea(f|ves)|back|potato\w*|alpaca|merino|hair))\b"
)
FOR_PETS = re.compile(
    r"\b(pets?|\w*tierbedarf|haustier\w*|animalerie|animaux|mascotas|huisdier\w*|zwierzat|husdjur)\b"
)
PET_SUPPLIES = re.compile(
    r"\b(food|treats?|chews?|kibble|litter|collars?|leash\w*|leads|harness\w*|grooming|flea|supplies|"
    r"scratch\w*|croquettes|litiere|friandises|laisses?|nourriture|pienso|comida|correas?|cibo|"
    r"crocchette|lettiera|guinzagli\w?|karma|karmy|smycz\w?|zwirek|racao|"
    r"\w*(futter|leinen?|streu|halsband|halsbander|voer|brokken|foder|ruoka))\b"
)
FOR_OWNERS = re.compile(
    r"\b(mugs?|t-?shirts?|socks|calendars?|cards?|posters?|keyrings?|lovers?|\w*tassen?|\w*kalender|"
    r"tazas?|tazza|mok|kubek|caneca)\b"
)
"""What has a pet on it, and is not for one."""


@lru_cache(maxsize=20_000)
def named_audience(word: str) -> tuple[int, bool]:
    """The audience that the word can name, or 0, and whether it is sure to."""
    # "Herren-Jacke" names its audience first. "X-Men" and "baby-blue" name none.
    first, hyphen, _ = word.partition("-")
    for audience, is_sure, pattern in _PATTERNS:
        if (is_sure or not hyphen) and pattern.fullmatch(first):
            return audience, is_sure
    return 0, False

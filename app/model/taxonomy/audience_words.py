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

_NORDIC_WEAR = r"(sko|stov|jak|jack|klad|toj|klaer|buks|byx|troj|skjort|ur|klock|parf)\w*"
# For each audience: the words that name it anywhere, and those that a title may also use for a
# motif or a story, as in "Little Women".
_WORDS = {
    MEN: (
        r"(gentle)?mens(wear)?|gents|herren(?!haus|los|torte|schoko)\w*|heren\w*|mesk(i|a|ie)|masculin[oa]s?|"
        rf"miesten|herre?{_NORDIC_WEAR}",
        r"men|manner|hommes?|hombres?|caballeros?|uomo|mannen|mezczyzn\w?|home[mn]s?|herre?r?|"
        r"miehet",
    ),
    WOMEN: (
        r"wom[ae]ns(wear)?|ladieswear|damen\w*|dames\w*|damsk(i|a|ie)|feminin[oa]s?|femenin[oa]s?|"
        rf"naisten|dame?{_NORDIC_WEAR}",
        r"women|ladies|frauen|femmes?|mujer(es)?|senoras?|donna|vrouwen|kobiet[ay]?|"
        r"mulher(es)?|senhoras?|damer?|naiset",
    ),
    BOYS: (
        r"jungen\w+|jongens\w*|chlopiec[ya]|chlopiece|poikien",
        r"boys|jungen|jungs|garcons?|nino|ragazzo|chlopc(a|ow)|meninos?|pojk(e|ar)|drenge?|gutt",
    ),
    GIRLS: (
        r"ma(e)?dchen\w+|meisjes\w*|dziewczec[yae]|tyttojen",
        r"girls|ma(e)?dchen|filles?|ninas?|bambina|ragazza|dziewczyn(ki|ek)|meninas?|flick(a|or)|"
        r"piger?|jenter?",
    ),
    CHILDREN: (
        r"childrens|kids(wear)?|toddlers?|kinder(?!garten|scho|rie|en$)\w{3,}|dzieciec[yae]|infantil|lasten|"
        rf"baby(wear|kleid|kled|body|schuh|mutze)\w*|(barne?|borne){_NORDIC_WEAR}",
        r"children|child|baby|babys|babies|infants?|newborn|kinder(en|n)?|enfants?|bebes?|ninos|"
        r"bambin[io]|neonat[io]|dzieci|criancas?|lapset|born",
    ),
    ADULTS: (r"unisex[eo]?|uniseks|unissex[o]?", r"mixte"),
    DOGS: (
        r"dogs?|canine|pupp(y|ies)|hund(?!r|ert)\w*|welpen\w*|chiens?|chiots?|perros?|can[ei]|hond|"
        r"honden\w*|ps(y|a|ow)|cao|caes|koir\w+",
        "",
    ),
    CATS: (
        r"cats?|feline|catnip|kittens?|katze\w*|chats?|chatons?|gat(o|os|to|ti)|kat|katt(er|en|e)?|"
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
ALONE = {"man": MEN, "male": MEN, "woman": WOMEN, "female": WOMEN, "dam": WOMEN, "boy": BOYS}
ALONE |= {"girl": GIRLS, "kid": CHILDREN, "kind": CHILDREN, "barn": CHILDREN, "junior": CHILDREN}
"""These name an audience only as the whole name of a category, or in an attribute."""
FALSE_FRIENDS = re.compile(
    r"\b((hot|corn|chili) dogs?|cats? eyes?|kitten heels?|kit kat|hush puppies|(sugar|candy) cane|"
    r"(little|mr|mad|wise|old|angry|army|gingerbread|green|x) (wo)?men|notre dame|femme fatale|"
    r"ladies (night|fingers?|and gentlemen|gentlemen)|kinder (bueno|surprise|joy|country|s?cho\w+)|"
    r"(sour patch|spy) kids|(spice|gilmore|golden|mean|powerpuff) girls|"
    r"(beach|backstreet|bad|lost|shop) boys|donna karan|nina ricci|el nino|des garcons|"
    r"baby (blue|pink|dolls?|spinach|carrots?|corn|lea(f|ves)|back|potato\w*|alpaca|merino|hair))\b"
)
FOR_PETS = re.compile(
    r"\b(pets?|\w*tierbedarf|haustier\w*|animalerie|animaux de compagnie|mascotas|huisdier\w*|"
    r"animali domestici|estimacao|dla zwierzat|husdjur\w*|kj?aeledyr\w*|lemmik\w+)\b"
)
PET_SUPPLIES = re.compile(
    r"\b(food|treats?|chews?|kibble|litter|collars?|leash\w*|leads|harness\w*|grooming|flea|"
    r"canine|feline|catnip|scratch\w*|croquettes|litiere|friandises|laisses?|nourriture|pienso|comida|correas?|cibo|"
    r"crocchette|lettiera|guinzagli\w?|karma|karmy|smycz\w?|zwirek|racao|"
    r"\w*(futter|leinen?|streu|halsband|halsbander|voer|brokken|foder|ruoka)|"
    r"(for|fur|pour|para|per|voor|dla) (\w+ ){0,3}"
    r"(dogs|cats|puppies|kittens|hunde|katzen|chiens?|chats?|perros|gatos|cani|gatti|honden|katten|psa|kota))\b"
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


def is_bare_audience(word: str) -> bool:
    """Unlike "Damen" or "Hunde", a compound such as "Damenjacken" also names a kind."""
    heads = (word[:cut] for cut in range(3, len(word.removesuffix("s")) - 3))
    return bool(named_audience(word)[0]) and not any(named_audience(head)[0] for head in heads)

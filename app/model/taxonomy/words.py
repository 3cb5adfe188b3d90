"""What words mean in a catalogue, in the main European languages. All are `folded`."""

import re

from app.domain.folding import folded

_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*|[,;:|()\[\]–—]|(?<= )-(?= )")
_POSSESSIVE = re.compile(r"['’`]s\b")
BREAKS = frozenset(",;:|()[]–—-")


def words(text: str) -> list[str]:
    """Words, and the `BREAKS` between phrases. "Men's" gives "mens", and "T-shirt" stays whole."""
    return _WORD.findall(_POSSESSIVE.sub("s", folded(text)))


def listed(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = listed("the a an der die das des ein eine l le la les un une el los il lo una het een")
ANDS = listed("and und et y e en i og och ja or oder ou")
FORS = listed("for fur fuer pour para per voor dla til till")
ROMANCE_LINKS = listed("de du d avec pour au aux sans con para del di da per senza com em z ze dla")
"""In these languages, and in Polish, a noun comes before the words that describe it."""
OTHER_LINKS = listed("with w in on for by from mit fur aus von im met voor van med til till")
LINKS = ROMANCE_LINKS | OTHER_LINKS
SMALL = ARTICLES | ANDS | FORS | LINKS | BREAKS | listed("of to our all alle s na do")

ROOTS = listed("""home homepage root default category categories catalog catalogue shop store
    products product items startseite katalog produkte kategorien accueil racine boutique produits
    tous inicio tienda productos todos prodotti tutti catalogo producten winkel strona glowna sklep
    produkty produtos loja hem hjem forside produkter etusivu tuotteet frontpage page""")
UNSORTED = re.compile(
    r"uncategori[sz]ed|unkategorisiert|allgemein|non classee?s?|sin categor(ia|izar)|"
    r"se(nza|m) categoria|geen categorie|bez kategorii|(o|u|ikke.)kategoriser\w+|misc(ellaneous)?"
)
OFFERS = listed("""sale sales clearance outlet offers deals promo promos promotion promotions
    bestseller bestsellers best-sellers sellers featured trending arrivals favourites favorites
    recommends recommended collection collections angebot angebote sonderangebote reduziert aktion
    neuheiten kollektion kollektionen soldes nouveautes destockage ventes rebajas ofertas novedades
    vendidos coleccion colecciones saldi offerte novita venduti collezione collezioni aanbieding
    aanbiedingen uitverkoop collectie wyprzedaz promocje nowosci bestsellery kolekcja kolekcje
    saldos promocoes novidades colecao rea udsalg salg tilbud nyheter nyheder uutuudet
    shipping delivery versandkostenfrei livraison envio spedizione verzending dostawa""")
"""Any of these makes a category a poor kind."""
OCCASIONS = listed("""new neu nouveau nuevo nieuw specials popular exclusives season seasonal spring
    summer autumn fall winter fruhling sommer herbst printemps ete automne hiver primavera verano
    otono invierno estate autunno inverno lente zomer herfst wiosna lato jesien zima christmas xmas
    easter halloween valentines weihnachten ostern noel navidad natale kerst natal jul""")
"""A category that has only these is no kind, but "Summer dresses" is one."""
FILLERS = listed("""best special picks staff last chance back stock coming soon limited edition
    exclusive black friday cyber monday off price eur euro euros gbp usd zl kr under over unter bis
    moins menos sotto onder meilleures mas piu nuovi arrivi binnen mothers fathers day ideas ideen
    idees idee him her""")
"""These make no kind together, as in "Staff picks". Alone they can, as in "Guitars > Picks"."""
GIFTS = listed("""gift gifts geschenke geschenkideen cadeau cadeaux cadeaus regalo regalos regali
    prezent prezenty presentes presenter gaver lahjat""")
BRANDS = listed("""brand brands designers manufacturers marke marken hersteller marque marques marca
    marcas marche marchi merk merken marki producenci varumarken maerker merker tuotemerkit""")
FACETS = listed("""by nach par por theme themes themen occasion occasions anlass colour colours
    color farbe farben couleur room rooms""")
"""As in "Shop by room": the categories below this one are another way to browse."""

MEDIA = listed("""books ebooks fiction non-fiction nonfiction novels biography biographies poetry
    fantasy sci-fi thriller thrillers crime mystery romance horror comedy drama documentary history
    bucher romane krimi krimis belletristik sachbuch sachbucher livres romans litterature libros
    novela novelas narrativa libri romanzi boeken literatuur ksiazki literatura livros bocker boger
    boker kirjat movies filme dvd dvds blu-ray lps cds jazz hip-hop isbn author autor auteur""")
DRINKS = listed("""wine wines wein weine rotwein weisswein rotweine weissweine vin vins vino vinos
    vini wijn wijnen wino wina vinho vinhos viner champagne bordeaux burgundy bourgogne rioja
    tuscany toscana piemonte mosel rhone loire riesling chardonnay merlot pinot cabernet sauvignon
    grape grapes rebsorte cepage vitigno tea teas oolong rooibos sencha darjeeling gruntee
    schwarztee krautertee fruchtetee thes tisanes thee herbata herbaty coffees arabica roast decaf
    blends kaffeebohnen koffiebonen""")
YARN = listed("""yarn yarns wolle garn garne laine laines lanas filati garen wloczka wloczki langat
    dk aran worsted fingering 4-ply ply chunky bulky""")
REGIONS = listed("""france italy spain portugal germany austria argentina chile australia brazil
    frankreich italien spanien deutschland osterreich italie espagne francia italia espana frankrijk
    spanje francja wlochy hiszpania frankrike red white rose sparkling""")
"""The categories of a wine shop need not mention wine."""

ROMANCE_DETAILS = listed("""noir noire blanc blanche rouge bleu bleue vert verte gris jaune negro
    negra blanco blanca rojo roja azul verde nero nera bianco bianca rosso rossa preto preta branco
    branca vermelho czarny czarna czarne bialy biala biale czerwony niebieski zielony szary femme
    homme mujer hombre donna uomo damski damska damskie meski meska meskie""")
COLOURS = listed("""black white red blue green yellow pink purple orange brown grey gray silver gold
    ivory navy beige natural clear turquoise multi multicolour dark schwarz weiss rot blau grun gelb
    grau braun rosa zwart wit rood blauw groen grijs svart sort vit hvid hvit rod bla gron""")
TAGS = COLOURS | listed("""petite plus plus-size big tall size sizes maternity casual formal cotton
    leather linen silk organic vegan handmade""")
"""A flat label that has only these describes a product of any kind."""
DETAILS = listed("""small medium large big mini xxs xxl size set sets pack packs piece pieces pcs
    pair count lot assorted design designs style colour colours color ounce ounces inch gram grams
    stuck new classic premium pro plus edition men mens women womens kids unisex damen herren dames
    heren girl girls boy boys product item""")
"""Words of a title that never say what the thing is."""
UNITS = listed("mg g kg oz lb lbs ml cl l fl gal mm cm m ct pk pc x xs xl")

<?php

declare(strict_types=1);

namespace Alsobought\Sync;

/** Finds whom a product is for, which the service reads from the attributes `gender` and `age_group`. */
final class Audience
{
    /** What shops call the two, without spaces or signs. A slug has no accents. */
    private const NAMES = [
        'gender' => '/^((target)?gender|sex[eo]?|sesso|geschlecht|geslacht|k[oöø]n|kj[oø]nn|sukupuoli|p[lł]e[cć]|pohlav[ií]e?)$/iu',
        'age_group' => '/^(age(group|range)|[aå]l[dt]ersgruppe?|leeftijds(groep|categorie)|(groupe|tranche)s?d[aâ]ge
            |(grupo|rango)deedad|fasciadi?et[aà]|faixaet[aá]ria|grupawiekowa)$/iux',
    ];
    /** The Romance languages have one word for a gender and for a book's genre, so only the value tells which is meant. */
    private const GENRE = '/^g[eéê]n(re|er[eo])$/iu';
    /** One word for people, or several as in "Homme / Femme". */
    private const PEOPLE = '/^((hommes?|femmes?|gar[cç]ons?|filles?|enfants?|b[eé]b[eé]s?|mixt[eo]|hombres?|mujer(es)?|niñ[oa]s?
        |caballeros?|damas?|señoras?|chic[oa]s?|uomo|uomini|donn[ae]|(bambin|bimb|ragazz)[oaie]|maschio|femmina|homem|mulher
        |menin[oa]s?|mas(culino?|chile)|f[eé]m(inino?|enino|minile)|uniss?ex[eo]?)\b\PL*+((et|e|y)\s)?)+$/iux';

    /**
     * Adds the two attributes where their values can be found.
     *
     * One that the product already has, in any letter case, keeps its value, which the shop's filters may name.
     *
     * @param array $attributes The product's attributes: a text or a list of texts by name.
     * @param array ...$sources Other values by name. The first that knows is used, and the attributes come last.
     */
    public static function addTo(array $attributes, array ...$sources): array
    {
        foreach (array_keys(array_diff_key(self::NAMES, array_change_key_case($attributes))) as $field) {
            $attributes += array_filter([$field => self::find($field, [...$sources, $attributes])]);
        }
        return $attributes;
    }

    private static function find(string $field, array $sources): array
    {
        foreach ($sources as $source) {
            foreach ($source as $name => $values) {
                $found = array_filter(self::meant($field, (string) $name, (array) $values));
                if ($found) {
                    return array_values(array_unique($found));
                }
            }
        }
        return [];
    }

    private static function meant(string $field, string $name, array $values): array
    {
        $letters = (string) preg_replace('/\PL/u', '', $name);
        if ($field === 'gender' && preg_match(self::GENRE, $letters)) {
            return preg_grep(self::PEOPLE, $values);
        }
        return preg_match(self::NAMES[$field], $letters) ? $values : [];
    }
}

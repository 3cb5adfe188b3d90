<?php

namespace Alsobought\Tests;

use Alsobought\Sync\Audience;
use PHPUnit\Framework\TestCase;

final class AudienceTest extends TestCase
{
    public function names(): array
    {
        return [
            ['Geschlecht', 'Damen', 'gender'],
            ['PŁEĆ', 'Damskie', 'gender'],
            ['Sexe', 'Homme', 'gender'],
            ['Genre', 'FEMME', 'gender'],
            ['Género', 'Niña', 'gender'],
            ['Genere', 'Femminile', 'gender'],
            ['Genre', 'Homme / Femme', 'gender'],
            ['Genre', 'Bébé fille', 'gender'],
            ['Género', 'Dama y caballero', 'gender'],
            ['Genere', 'Ragazza', 'gender'],
            ['Geslacht', 'Dames', 'gender'],
            ["Tranches d'âge", 'Enfant', 'age_group'],
            ['Age group', 'Kids', 'age_group'],
            ['Tranche d’âge', 'Adulte', 'age_group'],
            ['fascia-di-eta', 'Bambini', 'age_group'],
        ];
    }

    /** @dataProvider names */
    public function testAnAttributeIsRepeatedUnderTheServicesName(string $name, string $value, string $field): void
    {
        $this->assertSame([$name => $value, $field => [$value]], Audience::addTo([$name => $value]));
    }

    public function testBooksWhiskyAndOddNamesHaveNoAudience(): void
    {
        $attributes = ['Genre' => ['Policier', 'Femmes célèbres', 'Femmes et société'], 'Age' => '12 years', 'Unisex fit' => 'Yes', 5 => 'Men', "\xff" => 'Men'];

        $this->assertSame($attributes, Audience::addTo($attributes, ['gender' => [''], 'age_group' => []]));
    }

    public function testTheShopsOwnGenderKeepsItsValueAndIsSentOnce(): void
    {
        $this->assertSame(['Gender' => ['Men']], Audience::addTo(['Gender' => ['Men']], ['gender' => ['male']]));
    }

    public function testEachFieldComesFromTheFirstSourceThatKnowsIt(): void
    {
        $sources = [['gender' => ['male', 'male', 'female']], ['gender' => 'unisex', 'age_group' => 'adult']];

        $this->assertSame(
            ['Sexe' => 'Mixte', 'gender' => ['male', 'female'], 'age_group' => ['adult']],
            Audience::addTo(['Sexe' => 'Mixte'], ...$sources)
        );
    }
}

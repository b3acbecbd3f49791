//! The fixed IRIs of Wikibase's RDF. Their order is part of the store format.

/// What precedes the name of each predicate by which an export says what it leaves out.
pub const DECLARATIONS: &str = "urn:wikimill:";

macro_rules! vocabulary {
    ($($namespace:literal { $($name:ident = $local:literal,)* })*) => {
        /// A fixed IRI of Wikibase's RDF, such as `rdfs:label`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Vocab { $($($name,)*)* }

        impl Vocab {
            pub const ALL: &[Self] = &[$($(Self::$name,)*)*];
            const IRIS: &[&str] = &[$($(concat!($namespace, $local),)*)*];
        }
    };
}

vocabulary! {
    "http://www.w3.org/1999/02/22-rdf-syntax-ns#" {
        Type = "type",
    }
    "http://www.w3.org/2000/01/rdf-schema#" {
        Label = "label", Comment = "comment",
    }
    "http://www.w3.org/2004/02/skos/core#" {
        PrefLabel = "prefLabel", AltLabel = "altLabel", Definition = "definition",
    }
    "http://schema.org/" {
        Name = "name", Description = "description", About = "about", Version = "version", DateModified = "dateModified",
        SoftwareVersion = "softwareVersion", InLanguage = "inLanguage", IsPartOf = "isPartOf", Dataset = "Dataset",
        Article = "Article",
    }
    "http://www.w3.org/ns/prov#" {
        WasDerivedFrom = "wasDerivedFrom",
    }
    "http://creativecommons.org/ns#" {
        License = "license",
    }
    "http://www.w3.org/2002/07/owl#" {
        SameAs = "sameAs", Imports = "imports", ComplementOf = "complementOf", OnProperty = "onProperty",
        SomeValuesFrom = "someValuesFrom", Ontology = "Ontology", Class = "Class", Restriction = "Restriction",
        Thing = "Thing", ObjectProperty = "ObjectProperty", DatatypeProperty = "DatatypeProperty",
    }
    "http://www.w3.org/2001/XMLSchema#" {
        XsdString = "string", XsdInteger = "integer", XsdDecimal = "decimal", XsdDouble = "double",
        XsdDateTime = "dateTime",
    }
    "http://www.opengis.net/ont/geosparql#" {
        WktLiteral = "wktLiteral",
    }
    "http://www.w3.org/1998/Math/" {
        MathMl = "MathML",
    }
    "http://purl.org/dc/terms/" {
        Language = "language",
    }
    "http://www.w3.org/ns/lemon/ontolex#" {
        LexicalEntry = "LexicalEntry", OntolexForm = "Form", LexicalSense = "LexicalSense", LexicalForm = "lexicalForm",
        HasSense = "sense", Representation = "representation",
    }
    "http://wikiba.se/ontology#" {
        Dump = "Dump", Item = "Item", Property = "Property", Lexeme = "Lexeme", Form = "Form", Sense = "Sense",
        Statement = "Statement", Reference = "Reference", BestRank = "BestRank", NormalRank = "NormalRank",
        PreferredRank = "PreferredRank", DeprecatedRank = "DeprecatedRank", Rank = "rank",
        StatementCount = "statements", SitelinkCount = "sitelinks", IdentifierCount = "identifiers", Badge = "badge",
        WikiGroup = "wikiGroup", TimeValueNode = "TimeValue", TimeValue = "timeValue", TimePrecision = "timePrecision",
        TimeTimezone = "timeTimezone", TimeCalendarModel = "timeCalendarModel", QuantityValueNode = "QuantityValue",
        QuantityAmount = "quantityAmount", QuantityUpperBound = "quantityUpperBound",
        QuantityLowerBound = "quantityLowerBound", QuantityUnit = "quantityUnit",
        QuantityNormalized = "quantityNormalized", GlobecoordinateValueNode = "GlobecoordinateValue",
        GeoAutoPrecision = "GeoAutoPrecision", GeoLatitude = "geoLatitude", GeoLongitude = "geoLongitude",
        GeoPrecision = "geoPrecision", GeoGlobe = "geoGlobe", Lemma = "lemma", LexicalCategory = "lexicalCategory",
        GrammaticalFeature = "grammaticalFeature", PropertyType = "propertyType", DirectClaim = "directClaim",
        DirectClaimNormalized = "directClaimNormalized", Claim = "claim", Novalue = "novalue",
        StatementProperty = "statementProperty", StatementValue = "statementValue",
        StatementValueNormalized = "statementValueNormalized", Qualifier = "qualifier",
        QualifierValue = "qualifierValue", QualifierValueNormalized = "qualifierValueNormalized",
        ReferenceProperty = "reference", ReferenceValue = "referenceValue",
        ReferenceValueNormalized = "referenceValueNormalized", WikibaseItemType = "WikibaseItem",
        WikibasePropertyType = "WikibaseProperty", WikibaseLexemeType = "WikibaseLexeme",
        WikibaseFormType = "WikibaseForm", WikibaseSenseType = "WikibaseSense",
        WikibaseEntitySchemaType = "WikibaseEntitySchema", StringType = "String", ExternalIdType = "ExternalId",
        UrlType = "Url", CommonsMediaType = "CommonsMedia", GeoShapeType = "GeoShape", TabularDataType = "TabularData",
        MonolingualtextType = "Monolingualtext", MathType = "Math", MusicalNotationType = "MusicalNotation",
        QuantityType = "Quantity", TimeType = "Time", GlobeCoordinateType = "GlobeCoordinate",
    }
    "urn:wikimill:note:" {
        PageId = "pageId", SnakDatatype = "datatype", SnakOrder = "snakOrder", RepeatedReference = "repeatedReference",
        ExactValue = "exactValue", ExactId = "exactId",
    }
}

pub(crate) const ONTOLOGY: &str = "http://wikiba.se/ontology#";
/// What dumps called [`ONTOLOGY`] until October 2018.
pub(crate) const BETA_ONTOLOGY: &str = "http://wikiba.se/ontology-beta#";

const SLOTS: usize = 2048;
const EMPTY: u8 = u8::MAX;

/// Hashes only the length and the last eight bytes, which tell nearly all of these IRIs apart.
const fn slot_of(iri: &[u8]) -> usize {
    let Some(end) = iri.last_chunk() else { return 0 };
    ((u64::from_le_bytes(*end) ^ iri.len() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 53) as usize
}

/// A hash table from IRI to index in `Vocab::ALL`, with linear probing. It is built at compile time.
static BY_IRI: [u8; SLOTS] = {
    let mut table = [EMPTY; SLOTS];
    let mut index = 0;
    while index < Vocab::IRIS.len() {
        let mut slot = slot_of(Vocab::IRIS[index].as_bytes());
        while table[slot] != EMPTY {
            slot = (slot + 1) % SLOTS;
        }
        table[slot] = index as u8;
        index += 1;
    }
    table
};

impl Vocab {
    pub const fn iri(self) -> &'static str {
        Self::IRIS[self as usize]
    }

    /// Whether it is the predicate of a [note](crate::note).
    #[inline(always)]
    pub const fn is_note(self) -> bool {
        self as u8 >= Self::PageId as u8
    }

    #[inline(always)]
    pub fn from_iri(iri: &str) -> Option<Self> {
        let mut slot = slot_of(iri.as_bytes());
        loop {
            let candidate = *Self::ALL.get(usize::from(BY_IRI[slot]))?;
            if candidate.iri().len() == iri.len()
                && crate::simd::starts_with::<4>(iri.as_bytes(), candidate.iri().as_bytes())
            {
                return Some(candidate);
            }
            slot = (slot + 1) % SLOTS;
        }
    }
}

/// The namespaces in which each property has an IRI, named after their Turtle prefixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Family {
    /// From an entity to a best-rank value.
    Wdt,
    Wdtn,
    /// From an entity to a statement.
    P,
    /// The class of entities and statements that have "no value" for the property.
    Wdno,
    /// From a statement to its main value, that value's node, and its normalised form.
    Ps,
    Psv,
    Psn,
    /// The same for qualifiers.
    Pq,
    Pqv,
    Pqn,
    /// The same within references.
    Pr,
    Prv,
    Prn,
}

impl Family {
    pub const ALL: [Self; 13] = {
        use Family::*;
        [Wdt, Wdtn, P, Wdno, Ps, Psv, Psn, Pq, Pqv, Pqn, Pr, Prv, Prn]
    };

    /// What stands between `prop/` and the property's id.
    pub const fn path(self) -> &'static str {
        [
            "direct/",
            "direct-normalized/",
            "",
            "novalue/",
            "statement/",
            "statement/value/",
            "statement/value-normalized/",
            "qualifier/",
            "qualifier/value/",
            "qualifier/value-normalized/",
            "reference/",
            "reference/value/",
            "reference/value-normalized/",
        ][self as usize]
    }
}

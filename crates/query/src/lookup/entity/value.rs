//! One value as the fields of a JSON object: its `type`, its `value`, and whatever else the type has.

use wikimill_model::value::{Coordinate, DataValue, Point, Quantity, Time, UNITLESS};

use super::json::Json;

fn unsigned(number: &str) -> &str {
    number.strip_prefix('+').unwrap_or(number)
}

impl Json<'_> {
    pub(super) fn value_fields(&mut self, value: DataValue<&str>) {
        match value {
            DataValue::NoValue | DataValue::Unknown => _ = self.key("type").text(value.type_name()),
            DataValue::Entity(id) => _ = self.key("type").text(value.type_name()).key("value").id(id),
            DataValue::Text(text) | DataValue::Url(text) => _ = self.typed(value.type_name(), text),
            DataValue::Monolingual { text, language } => {
                _ = self.typed(value.type_name(), text).key("language").text(language);
            }
            DataValue::Time(time) => self.time(time),
            DataValue::Quantity(quantity) => self.quantity(quantity),
            DataValue::Coordinate(coordinate) => self.coordinate(coordinate),
        }
    }

    fn typed(&mut self, kind: &str, value: &str) -> &mut Self {
        self.key("type").text(kind).key("value").text(value)
    }

    fn time(&mut self, time: Time<&str>) {
        let Some(precision) = time.precision else {
            self.typed("time", time.literal);
            return;
        };
        let mut stated = String::new();
        time.stated().write(&mut stated);
        self.typed("time", &stated).key("precision").value(precision).key("calendar").value(time.calendar);
    }

    fn quantity(&mut self, Quantity { amount, unit, lower, upper, .. }: Quantity<&str>) {
        self.typed("quantity", unsigned(amount));
        if let Some(unit) = unit.filter(|&unit| unit != UNITLESS) {
            self.key("unit").id(unit);
        }
        for (name, bound) in [("lower", lower), ("upper", upper)].into_iter().filter(|(_, bound)| !bound.is_empty()) {
            self.key(name).text(unsigned(bound));
        }
    }

    fn coordinate(&mut self, Coordinate { literal, globe, precision }: Coordinate<&str>) {
        let degrees = |point: Point<'_>| point.latitude.parse::<f64>().ok().zip(point.longitude.parse::<f64>().ok());
        let Some((latitude, longitude)) = Point::parse(literal).and_then(degrees) else {
            self.typed("string", literal);
            return;
        };
        self.typed("coordinate", &format!("{latitude},{longitude}"));
        self.key("latitude").value(latitude).key("longitude").value(longitude).key("globe").value(globe);
        if let Ok(precision) = precision.parse::<f64>() {
            self.key("precision").value(precision);
        }
    }
}

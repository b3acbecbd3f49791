//! One value as the fields of a JSON object: its `type`, its `value`, and whatever else the type has.

use wikimill_model::value::{Coordinate, DataValue, Point, Quantity, Time, UNITLESS};
use wikimill_store::Json;

fn unsigned(number: &str) -> &str {
    number.strip_prefix('+').unwrap_or(number)
}

pub(super) fn value_fields(json: &mut Json<'_>, value: DataValue<&str>) {
    match value {
        DataValue::NoValue | DataValue::Unknown => _ = json.key("type").text(value.type_name()),
        DataValue::Entity(id) => _ = json.key("type").text(value.type_name()).key("value").id(id),
        DataValue::Text(text) | DataValue::Url(text) => _ = typed(json, value.type_name(), text),
        DataValue::Monolingual { text, language } => {
            _ = typed(json, value.type_name(), text).key("language").text(language);
        }
        DataValue::Time(time) => write_time(json, time),
        DataValue::Quantity(quantity) => write_quantity(json, quantity),
        DataValue::Coordinate(coordinate) => write_coordinate(json, coordinate),
    }
}

fn typed<'a, 'j>(json: &'a mut Json<'j>, kind: &str, value: &str) -> &'a mut Json<'j> {
    json.key("type").text(kind).key("value").text(value)
}

fn write_time(json: &mut Json<'_>, time: Time<&str>) {
    let Some(precision) = time.precision else {
        typed(json, "time", time.literal);
        return;
    };
    let mut stated = String::new();
    time.stated().write(&mut stated);
    typed(json, "time", &stated).key("precision").value(precision).key("calendar").value(time.calendar);
}

fn write_quantity(json: &mut Json<'_>, Quantity { amount, unit, lower, upper, .. }: Quantity<&str>) {
    typed(json, "quantity", unsigned(amount));
    if let Some(unit) = unit.filter(|&unit| unit != UNITLESS) {
        json.key("unit").id(unit);
    }
    for (name, bound) in [("lower", lower), ("upper", upper)].into_iter().filter(|(_, bound)| !bound.is_empty()) {
        json.key(name).text(unsigned(bound));
    }
}

fn write_coordinate(json: &mut Json<'_>, Coordinate { literal, globe, precision }: Coordinate<&str>) {
    let degrees = |point: Point<'_>| point.latitude.parse::<f64>().ok().zip(point.longitude.parse::<f64>().ok());
    let Some((latitude, longitude)) = Point::parse(literal).and_then(degrees) else {
        typed(json, "string", literal);
        return;
    };
    typed(json, "coordinate", &format!("{latitude},{longitude}"));
    json.key("latitude").value(latitude).key("longitude").value(longitude).key("globe").value(globe);
    if let Ok(precision) = precision.parse::<f64>() {
        json.key("precision").value(precision);
    }
}

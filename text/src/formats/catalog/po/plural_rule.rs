//! Evaluates the C expression of a `Plural-Forms` header.

const MAX_FORM_COUNT: usize = 16;
/// Bounds the recursion. CLDR's longest rule, for Cornish, has about 400 characters.
const MAX_EXPRESSION_LENGTH: usize = 1000;
/// From the lowest precedence to the highest. An operator precedes its own prefixes.
const BINARY_OPERATORS: [&[&str]; 6] =
    [&["||"], &["&&"], &["==", "!="], &["<=", ">=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

#[derive(Debug, PartialEq)]
pub struct PluralRule {
    pub form_count: usize,
    /// The form for n = 1, unless it is the only form.
    pub singular_index: Option<usize>,
    /// Whether that form also serves larger numbers, as it serves 21 in Russian.
    pub is_singular_shared: bool,
}

impl PluralRule {
    /// Parses a value such as `nplurals=2; plural=n != 1;`.
    pub fn parse(header: &str) -> Option<Self> {
        let header = header.replace(char::is_whitespace, "");
        let find_value = |key| header.split(';').find_map(|part| part.strip_prefix(key));
        let form_count = find_value("nplurals=")?.parse().ok()?;
        let expression = find_value("plural=")?;
        if !(1..=MAX_FORM_COUNT).contains(&form_count) || expression.len() > MAX_EXPRESSION_LENGTH {
            return None;
        }
        let select_form = |number| {
            let mut evaluator = Evaluator { rest: expression, number };
            evaluator.evaluate_conditional().filter(|_| evaluator.rest.is_empty())
        };
        let index = select_form(1)?;
        Some(Self {
            form_count,
            singular_index: (form_count > 1).then_some(index as usize),
            is_singular_shared: (2..=201).any(|number| select_form(number) == Some(index)),
        })
    }
}

struct Evaluator<'a> {
    rest: &'a str,
    number: u64,
}

impl Evaluator<'_> {
    fn consume_token(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn evaluate_conditional(&mut self) -> Option<u64> {
        let condition = self.evaluate_binary(0)?;
        if !self.consume_token("?") {
            return Some(condition);
        }
        let if_true = self.evaluate_conditional()?;
        let if_false = self.consume_token(":").then(|| self.evaluate_conditional())??;
        Some(if condition != 0 { if_true } else { if_false })
    }

    fn evaluate_binary(&mut self, precedence: usize) -> Option<u64> {
        let Some(operators) = BINARY_OPERATORS.get(precedence) else {
            return self.evaluate_unary();
        };
        let mut left = self.evaluate_binary(precedence + 1)?;
        while let Some(&operator) = operators.iter().find(|operator| self.consume_token(operator)) {
            let right = self.evaluate_binary(precedence + 1)?;
            left = match operator {
                "||" => u64::from(left != 0 || right != 0),
                "&&" => u64::from(left != 0 && right != 0),
                "==" => u64::from(left == right),
                "!=" => u64::from(left != right),
                "<=" => u64::from(left <= right),
                ">=" => u64::from(left >= right),
                "<" => u64::from(left < right),
                ">" => u64::from(left > right),
                "+" => left.wrapping_add(right),
                "-" => left.wrapping_sub(right),
                "*" => left.wrapping_mul(right),
                "/" => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            };
        }
        Some(left)
    }

    fn evaluate_unary(&mut self) -> Option<u64> {
        if self.consume_token("!") {
            Some(u64::from(self.evaluate_unary()? == 0))
        } else if self.consume_token("(") {
            self.evaluate_conditional().filter(|_| self.consume_token(")"))
        } else if self.consume_token("n") {
            Some(self.number)
        } else {
            let text = self.rest;
            self.rest = text.trim_start_matches(|digit: char| digit.is_ascii_digit());
            text[..text.len() - self.rest.len()].parse().ok()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_singular_form_is_found_by_evaluating_the_rule() {
        for (header, expected) in [
            ("nplurals=1; plural=0;", Some((1, None, true))),
            ("nplurals=2; plural=(n > 1);", Some((2, Some(0), false))),
            (
                "nplurals=3; plural=n%10==1 && n%100!=11 ? 0 : n != 0 ? 1 : 2;",
                Some((3, Some(0), true)),
            ),
            (
                "nplurals=4; plural=n==0 ? 0 : n==1 ? 1 : !(n%100>=3) ? 2 : 3",
                Some((4, Some(1), false)),
            ),
            ("nplurals=INTEGER; plural=EXPRESSION;", None),
            ("nplurals=2; plural=n%0;", None),
        ] {
            let actual = PluralRule::parse(header)
                .map(|rule| (rule.form_count, rule.singular_index, rule.is_singular_shared));
            assert_eq!(actual, expected, "{header}");
        }
    }
}

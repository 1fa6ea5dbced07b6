"""The interface of selection and backup rules, and the compiler that joins a rule to the loop."""

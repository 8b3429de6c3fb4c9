"""Running unattended: away mode, messages to the phone, and what each session is doing."""

#include "model/letter.h"

void letter_free(struct letter *letter)
{
    free(letter->channel);
    free(letter->user);
    free(letter->mail_user);
    json_decref(letter->message);
    *letter = (struct letter){ 0 };
}

void letters_free(struct letters *letters)
{
    vec_each (letter, letters)
        letter_free(letter);
    vec_free(letters);
}

// Predicts every rating from the latent factors of users and of films.
__kernel void user_ratings(__global float *users, __global float *films, __global float *ratings,
                           int user_count, int film_count, int rank)
{
    int u = get_global_id(0), f = get_global_id(1);
    if (u < user_count && f < film_count) {
        ratings[u * film_count + f] = 3.5f;
        for (int k = 0; k < rank; ++k)
            ratings[u * film_count + f] += users[u * rank + k] * films[f * rank + k];
    }
}

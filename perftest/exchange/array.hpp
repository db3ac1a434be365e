#ifndef EXCHANGE_ARRAY_HPP
#define EXCHANGE_ARRAY_HPP

#include "exchange.hpp"

#include <exception>

// Symmetric memory in a backend's heap, so making and destroying one is collective.
template <class T> class Array
{
  public:
    Array(Backend &backend, size_t capacity) : backend_(backend), capacity_(capacity)
    {
        // One more, as an allocation of nothing gives NULL.
        data_ = static_cast<T *>(shmem_malloc_with_hints((capacity + 1) * sizeof(T), backend.heap));
        if (!data_)
            fail("the heap has no room for " + std::to_string(capacity * sizeof(T)) +
                 " more bytes; lower --size or --memory-factor");
    }
    Array(const Array &) = delete;
    ~Array()
    {
        // Unwinding is no collective, and the job is about to end.
        if (std::uncaught_exceptions() == 0)
            shmem_free(data_);
    }

    T *data() const { return data_; }
    size_t capacity() const { return capacity_; }

    void write(const std::vector<T> &values)
    {
        backend_.copy(data_, values.data(), values.size() * sizeof(T));
    }

    void clear() { write(std::vector<T>(capacity_)); }

    std::vector<T> read(size_t count) const
    {
        if (count > capacity_)
            fail("the counts claim " + std::to_string(count) +
                 " keys, more than there is room for");
        std::vector<T> values(count);
        backend_.copy(values.data(), data_, count * sizeof(T));
        return values;
    }

  private:
    Backend &backend_;
    size_t capacity_;
    T *data_;
};

#endif
